// Tensors, sequences, maps and optionals, to and from messages.
import { IsonnxError, classOf, show } from '../base/errors.js';
import { valueTags } from '../generated/enums.js';
import { type ElementFacts, type ElementType, factsOfNumber } from '../tensors/element-types.js';
import { Tensor, type TensorLike, checkTensor } from '../tensors/tensor.js';
import { type Reader, type Writer, bytesOf } from './message.js';
import type { ValueMetadata } from './metadata.js';

export type Scalar = string | number | bigint;

/** A tensor, a sequence, a map, or an empty optional. */
export type Value = TensorLike | readonly Value[] | ReadonlyMap<Scalar, Scalar> | null;
export type NamedValues = { readonly [name: string]: Value | undefined };

/** What a model declares decides the types of a map's keys and values. */
export interface GivenValues {
  readonly values: NamedValues;
  readonly declared?: ReadonlyMap<string, ValueMetadata | undefined>;
}

export function writeTensor(writer: Writer, tensor: TensorLike, place: string): void {
  const facts = checkTensor(tensor, place);
  writer.number(facts.number).list(tensor.dims, (size) => writer.number(size));
  if (facts.array) writer.buffer(bytesOf(tensor.data as ArrayBufferView));
  else for (const text of tensor.data as string[]) writer.text(text);
}

/** The keys or the values of a map. Their type is the declared one, or else what ZipMap gives. */
function columnOf(items: Scalar[], declared: ElementType | undefined, place: string): TensorLike {
  const inferred = { string: 'string', number: 'float32' } as Partial<Record<string, ElementType>>;
  const type = declared ?? inferred[typeof items[0]] ?? 'int64';
  const fits = (item: unknown): boolean => {
    if (type === 'string') return typeof item === 'string';
    if (type === 'int64') return typeof item === 'bigint' || Number.isInteger(item);
    return typeof item === 'number';
  };
  const misfit = items.findIndex((item) => !fits(item));
  if (misfit >= 0) {
    throw new IsonnxError('INVALID_INPUT', `${place}: ${show(items[misfit])} is not ${type}`);
  }
  return new Tensor(type, items as number[]);
}

function writeValue(writer: Writer, value: Value, place: string, declared?: ValueMetadata): void {
  if (value === null) {
    writer.number(valueTags.none);
  } else if (Array.isArray(value)) {
    writer.number(valueTags.sequence);
    writer.list(value as Value[], (item) => {
      if (Array.isArray(item))
        throw new IsonnxError('INVALID_INPUT', `${place}: sequences do not nest`);
      writeValue(writer, item, place, declared);
    });
  } else if (typeof value === 'object' && 'dims' in value) {
    writeTensor(writer.number(valueTags.tensor), value, place);
  } else if (classOf(value) === 'Map') {
    const map = value as ReadonlyMap<Scalar, Scalar>;
    const types = declared?.isTensor === false && declared.keyType ? declared : undefined;
    writer.number(valueTags.map);
    writeTensor(writer, columnOf([...map.keys()], types?.keyType, place), place);
    writeTensor(writer, columnOf([...map.values()], types?.type, place), place);
  } else {
    const choices = 'a Tensor, a Map, an array of either, or null';
    throw new IsonnxError('INVALID_INPUT', `${place}: expected ${choices}, not ${show(value)}`);
  }
}

export function writeNamedValues(writer: Writer, { values, declared }: GivenValues): Writer {
  if (typeof values !== 'object' || values === null || Symbol.iterator in values) {
    throw new IsonnxError(
      'INVALID_INPUT',
      `expected an object of named values, not ${show(values)}`,
    );
  }
  const names = Object.keys(values).filter((name) => values[name] !== undefined);
  return writer.list(names, (name) => {
    writeValue(writer.text(name), values[name] as Value, `input '${name}'`, declared?.get(name));
  });
}

export function readTensor(reader: Reader): TensorLike {
  const { name, array } = factsOfNumber(reader.number()) as ElementFacts;
  const dims = reader.list(() => reader.number());
  if (array) return new Tensor(name, new array(reader.buffer().buffer), dims);
  const size = dims.reduce((product, next) => product * next, 1);
  return new Tensor(
    name,
    reader.list(() => reader.text(), size),
    dims,
  );
}

function readValue(reader: Reader): Value {
  switch (reader.number()) {
    case valueTags.tensor:
      return readTensor(reader);
    case valueTags.sequence:
      return reader.list(() => readValue(reader));
    case valueTags.map: {
      const keys: ArrayLike<Scalar> = readTensor(reader).data;
      const values = readTensor(reader).data;
      const map = new Map<Scalar, Scalar>();
      for (let index = 0; index < keys.length; index++) map.set(keys[index], values[index]);
      return map;
    }
    default:
      return null;
  }
}

export function readNamedValues(reader: Reader): Map<string, Value> {
  return new Map(reader.list(() => [reader.text(), readValue(reader)] as const));
}
