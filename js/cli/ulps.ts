import type { Engine } from '../engine/engine.js';
import { elementsOf } from '../files/fit.js';
import type { TensorLike } from '../tensors/tensor.js';
import type { Scalar } from '../wire/values.js';

export interface Distance {
  /** Of the elements that are too far apart. */
  readonly count: number;
  /** The largest distance: in representable values for floats, and infinite beside a NaN. */
  readonly ulps: number;
  readonly index: number;
  readonly ours: Scalar;
  readonly theirs: Scalar;
}

const signedArrays = { float16: Int16Array, float32: Int32Array, float64: BigInt64Array };

/** Numbers the values of a type in order. Both zeros are 0. */
function ranksOf({ type, data }: TensorLike): (index: number) => bigint {
  if (!(type in signedArrays)) return (index) => BigInt(data[index]);
  const array = signedArrays[type as keyof typeof signedArrays];
  const { buffer, byteOffset } = data as ArrayBufferView;
  const bits = new array(buffer as ArrayBuffer, byteOffset, data.length);
  const sign = -(1n << BigInt(8 * array.BYTES_PER_ELEMENT - 1));
  return (index) => (bits[index] < 0 ? sign - BigInt(bits[index]) : BigInt(bits[index]));
}

/** For tensors of one type and shape. Undefined if all elements are within `tolerance`. */
export function distance(
  engine: Engine,
  left: TensorLike,
  right: TensorLike,
  tolerance: number,
): Distance | undefined {
  const [ours, theirs] = [elementsOf(engine, left), elementsOf(engine, right)];
  const [ourRank, theirRank] = [ranksOf(left), ranksOf(right)];
  let [count, ulps, index] = [0, 0, 0];
  for (let at = 0; at < ours.length; at++) {
    if (ours[at] === theirs[at] || Object.is(ours[at], theirs[at])) continue;
    const hasNoOrder = left.type === 'string' || Number.isNaN(ours[at]) || Number.isNaN(theirs[at]);
    const apart = hasNoOrder ? Infinity : Math.abs(Number(ourRank(at) - theirRank(at)));
    if (apart > tolerance) count++;
    if (apart > ulps) [ulps, index] = [apart, at];
  }
  return count === 0 ? undefined : { count, ulps, index, ours: ours[index], theirs: theirs[index] };
}
