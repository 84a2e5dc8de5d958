// Gives a tensor from a file the type and shape of its input, where no information is lost but
// the precision of floats.
import { cast } from '../api/toolbox.js';
import type { Engine } from '../engine/engine.js';
import type { ElementType } from '../tensors/element-types.js';
import { Tensor, type TensorLike } from '../tensors/tensor.js';
import type { Scalar } from '../wire/values.js';

export const isFloat = (type: string): boolean => type.includes('float');

/** The same values in a type whose array holds them as they are. */
export function widen(engine: Engine, tensor: TensorLike): TensorLike {
  if (/^u?int[24]$/.test(tensor.type)) return cast(engine, tensor, 'int8');
  return /float(16|8|4)/.test(tensor.type) ? cast(engine, tensor, 'float32') : tensor;
}

export function elementsOf(engine: Engine, tensor: TensorLike): ArrayLike<Scalar> {
  return widen(engine, tensor).data;
}

export function fitType(engine: Engine, tensor: TensorLike, type: ElementType): TensorLike {
  if (tensor.type === type) return tensor;
  if (tensor.type === 'complex128' && type === 'complex64') {
    return new Tensor(type, Float32Array.from(tensor.data as Float64Array), tensor.dims);
  }
  if (/string|complex/.test(tensor.type + type))
    throw new Error(`it holds ${tensor.type}, not ${type}`);
  const converted = cast(engine, tensor, type);
  const [before, after] = [elementsOf(engine, tensor), elementsOf(engine, converted)];
  // Unlike ===, the order compares a number with a bigint.
  const isKept = isFloat(type)
    ? (a: Scalar, b: Scalar): boolean => Number.isFinite(b) || !Number.isFinite(Number(a))
    : (a: Scalar, b: Scalar): boolean => a <= b && a >= b;
  for (let index = 0; index < before.length; index++) {
    if (!isKept(before[index], after[index])) {
      throw new Error(`element ${index} is ${before[index]}, which ${type} cannot hold`);
    }
  }
  return converted;
}

/** A flat list takes the given shape, if at most one of its sizes is unknown. */
export function fitShape(tensor: TensorLike, shape: readonly (number | string)[]): TensorLike {
  const known = shape.filter((size) => typeof size === 'number');
  if (tensor.dims.length > 1 || shape.length === 0 || shape.length - known.length > 1)
    return tensor;
  const rest = (tensor.dims[0] ?? 1) / known.reduce((product, size) => product * size, 1);
  if (known.length === shape.length ? rest !== 1 : !Number.isInteger(rest)) return tensor;
  return new Tensor(
    tensor.type,
    tensor.data,
    shape.map((size) => (typeof size === 'number' ? size : rest)),
  );
}
