import { classOf } from '../base/errors.js';
import { elementTypes } from '../generated/enums.js';

export type NumberArray = ArrayBufferView & ArrayLike<number | bigint>;

interface NumberArrayConstructor {
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): NumberArray;
  from(items: ArrayLike<unknown>, convert?: (item: never) => unknown): NumberArray;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
}

const halves = (globalThis as { Float16Array?: NumberArrayConstructor }).Float16Array;

export type ElementType = Exclude<keyof typeof elementTypes, 'undefined'>;

// The array that holds each type's data, and the bits of an element.
const storage: Record<ElementType, [NumberArrayConstructor | undefined, number]> = {
  float32: [Float32Array, 32],
  uint8: [Uint8Array, 8],
  int8: [Int8Array, 8],
  uint16: [Uint16Array, 16],
  int16: [Int16Array, 16],
  int32: [Int32Array, 32],
  int64: [BigInt64Array, 64],
  string: [undefined, 0],
  bool: [Uint8Array, 8],
  float16: [halves ?? Uint16Array, 16],
  float64: [Float64Array, 64],
  uint32: [Uint32Array, 32],
  uint64: [BigUint64Array, 64],
  complex64: [Float32Array, 64],
  complex128: [Float64Array, 128],
  bfloat16: [Uint16Array, 16],
  float8e4m3fn: [Uint8Array, 8],
  float8e4m3fnuz: [Uint8Array, 8],
  float8e5m2: [Uint8Array, 8],
  float8e5m2fnuz: [Uint8Array, 8],
  uint4: [Uint8Array, 4],
  int4: [Uint8Array, 4],
  float4e2m1: [Uint8Array, 4],
  float8e8m0: [Uint8Array, 8],
  uint2: [Uint8Array, 2],
  int2: [Uint8Array, 2],
};

export interface ElementFacts {
  readonly name: ElementType;
  readonly number: number;
  /** Undefined for strings. */
  readonly array: NumberArrayConstructor | undefined;
  readonly bits: number;
}

const allFacts: ElementFacts[] = (Object.keys(storage) as ElementType[]).map((name) => ({
  name,
  number: elementTypes[name],
  array: storage[name][0],
  bits: storage[name][1],
}));
const factsByNumber = new Map(allFacts.map((facts) => [facts.number, facts]));
const factsByName = new Map<unknown, ElementFacts>(allFacts.map((facts) => [facts.name, facts]));

export function factsOfName(name: unknown): ElementFacts | undefined {
  return factsByName.get(name);
}

export function factsOfNumber(number: number): ElementFacts | undefined {
  return factsByNumber.get(number);
}

/** Whether `data` is an array of the class that holds this type, or of one with the same bits. */
export function holds(data: unknown, { name, array, bits }: ElementFacts): boolean {
  if (!array) return Array.isArray(data) && data.every((item) => typeof item === 'string');
  if (data instanceof array) return true;
  const given = classOf(data);
  return (
    given === array.name ||
    (given === 'Uint8ClampedArray' && name === 'uint8') ||
    (given === 'Uint16Array' && name === 'float16') ||
    (given === 'Int8Array' && bits < 8)
  );
}

/** The type of a tensor that is made from this data alone. */
export function inferFacts(data: unknown): ElementFacts | undefined {
  if (Array.isArray(data))
    return factsOfName(typeof data[0] === 'boolean' ? 'bool' : typeof data[0]);
  return allFacts.find((facts) => holds(data, facts));
}

/** Whether the array's items are the elements' values, and not bit patterns. */
export function holdsPlainValues({ name, array }: ElementFacts): boolean {
  return name === 'float16' ? array === halves : !/^bfloat|^float[48]|^u?int[24]$/.test(name);
}

/** The length of the array that holds `size` elements. */
export function lengthFor({ array, bits }: ElementFacts, size: number): number {
  return array ? Math.ceil((size * bits) / (8 * array.BYTES_PER_ELEMENT)) : size;
}
