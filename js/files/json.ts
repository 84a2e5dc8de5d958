// Values in JSON.
import { parse } from 'lossless-json';
import { printable } from '../base/text.js';
import type { Engine } from '../engine/engine.js';
import { type ElementType, factsOfName } from '../tensors/element-types.js';
import { Tensor, type TensorLike } from '../tensors/tensor.js';
import type { ValueMetadata } from '../wire/metadata.js';
import type { Scalar, Value } from '../wire/values.js';
import { elementsOf, fitType, isFloat } from './fit.js';

const maxRank = 12;

/** A number as it is written, so that a 64-bit integer keeps its digits. */
class Numeral {
  constructor(readonly text: string) {}
}

export function parseJson(bytes: Uint8Array): unknown {
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not UTF-8 text; save it as that');
  }
  // Python writes these three without quotes.
  const quoted = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity/gs, (token) =>
    token.startsWith('"') ? token : `"${token}"`,
  );
  return parse(quoted, null, (digits) => new Numeral(digits));
}

export function isObject(json: unknown): json is Record<string, unknown> {
  return (
    typeof json === 'object' && json !== null && !Array.isArray(json) && !(json instanceof Numeral)
  );
}

/** Whether this is `{ data, dims?, type? }`. */
export function isTensorObject(json: unknown): json is Record<string, unknown> {
  return isObject(json) && 'data' in json && ['dims', 'shape', 'type'].some((key) => key in json);
}

function textOf(item: unknown): string {
  if (item instanceof Numeral) return item.text;
  return isObject(item) ? 'an object' : Array.isArray(item) ? 'an array' : JSON.stringify(item);
}

function readElement(item: unknown, type: ElementType): Scalar {
  if (type === 'string' && typeof item === 'string') return item;
  const text =
    item instanceof Numeral ? item.text : typeof item === 'boolean' ? String(+item) : item;
  if (type !== 'string' && typeof text === 'string') {
    const isNumber = /^(-?\d+(\.\d+)?(e[-+]?\d+)?|NaN|-?Infinity)$/i.test(text);
    const number = Number(text);
    if (isFloat(type) && isNumber && (Number.isFinite(number) || /^(NaN|-?Infinity)$/.test(text)))
      return number;
    const digits = /^(-?\d+)(\.0+)?$/.exec(text)?.[1];
    if (digits || (isNumber && /e/i.test(text) && Number.isSafeInteger(number))) {
      const integer = BigInt(digits ?? number);
      const stored = type === 'uint64' ? BigInt.asUintN(64, integer) : BigInt.asIntN(64, integer);
      if (stored === integer) return integer;
    }
  }
  throw new Error(`${textOf(item)} is not ${type}`);
}

function flatten(json: unknown): { items: unknown[]; dims: number[] } {
  const dims = [];
  let items = [json];
  while (Array.isArray(items[0])) {
    const { length } = items[0] as unknown[];
    const odd = items.findIndex((row) => !Array.isArray(row) || row.length !== length);
    if (odd >= 0)
      throw new Error(
        `along axis ${dims.length}, row ${odd} does not have the ${length} items of row 0`,
      );
    if (dims.push(length) > maxRank) throw new Error(`its arrays nest more than ${maxRank} deep`);
    items = items.flat();
  }
  return { items, dims };
}

function readTensor(engine: Engine, json: unknown, declared: ElementType | undefined): TensorLike {
  const fields = isTensorObject(json) ? json : { data: json };
  const type = fields.type === undefined ? declared : factsOfName(fields.type)?.name;
  if (!type) throw new Error('its "type" must be an element type of ONNX, such as "float32"');
  if (type.startsWith('complex')) throw new Error('complex numbers need an .npy or .pb file');
  const { items, dims } = flatten(fields.data);
  const stated = fields.dims ?? fields.shape;
  const shape =
    stated === undefined
      ? dims
      : flatten(stated).items.map((size) => Number(readElement(size, 'int64')));
  const wide = type === 'string' || type === 'uint64' ? type : isFloat(type) ? 'float64' : 'int64';
  const elements = items.map((item) => readElement(item, type));
  return fitType(engine, new Tensor(wide, elements as number[], shape), type);
}

function readMap(json: unknown, keyType: ElementType, type: ElementType): Value {
  const pairs: unknown = isObject(json) ? Object.entries(json) : json;
  if (!Array.isArray(pairs) || !pairs.every((pair) => Array.isArray(pair) && pair.length === 2)) {
    throw new Error('a map must be an object, or an array of pairs');
  }
  return new Map(
    (pairs as unknown[][]).map(([key, value]) => [
      readElement(key, keyType),
      readElement(value, type),
    ]),
  );
}

export function valueFromJson(
  engine: Engine,
  json: unknown,
  declared: ValueMetadata | undefined,
): Value {
  if (!declared || declared.isTensor) return readTensor(engine, json, declared?.type);
  const { kind, optional, type, keyType } = declared;
  if (json === null && optional) return null;
  const readItem = (item: unknown): Value =>
    keyType && type
      ? readMap(item, keyType, type)
      : fitType(engine, readTensor(engine, item, type), type as ElementType);
  if (!kind.startsWith('sequence')) return readItem(json);
  if (!Array.isArray(json)) throw new Error(`a ${kind} must be an array`);
  return json.map(readItem);
}

/** What `valueFromJson` reads back. Maps become pairs, as an object would reorder their keys. */
export function valueToJson(engine: Engine, value: Value): unknown {
  if (value === null) return null;
  if (Array.isArray(value)) return value.map((item: Value) => valueToJson(engine, item));
  if (!('dims' in value)) return [...value];
  return { type: value.type, dims: value.dims, data: Array.from(elementsOf(engine, value)) };
}

/** Numbers that JSON would lose become strings, and a terminal takes none of it for a command. */
export function stringify(json: unknown): string {
  const replace = (_key: string, item: unknown): unknown => {
    if (typeof item === 'bigint')
      return Number.isSafeInteger(Number(item)) ? Number(item) : String(item);
    if (Object.is(item, -0)) return '-0';
    return typeof item === 'number' && !Number.isFinite(item) ? String(item) : item;
  };
  return `${JSON.stringify(json, replace, 2).split('\n').map(printable).join('\n')}\n`;
}
