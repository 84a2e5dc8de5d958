// Short descriptions of values, for people.
import type { Engine } from '../engine/engine.js';
import type { ValueMetadata } from '../wire/metadata.js';
import type { Scalar, Value } from '../wire/values.js';
import { elementsOf } from './fit.js';

const shownElements = 10;

export function describeType(value: ValueMetadata): string {
  if (value.isTensor)
    return `${value.type ?? 'tensor'} [${value.shape.map((size) => (size === '' ? '?' : size)).join()}]`;
  const content = value.keyType ? `${value.keyType} to ${value.type}` : value.type;
  return `${value.optional ? 'optional ' : ''}${value.kind} of ${content}`;
}

export function describeShape(value: Value): string {
  if (value === null) return 'none';
  if ('dims' in value) return `${value.type} [${value.dims.join()}]`;
  return 'size' in value ? `map of ${value.size}` : `sequence of ${value.length}`;
}

function showElement(element: Scalar): string {
  if (typeof element === 'string') return JSON.stringify(element.slice(0, 60));
  return String(
    typeof element === 'bigint' || Number.isSafeInteger(element)
      ? element
      : Number(element.toPrecision(6)),
  );
}

function showList<T>(
  items: ArrayLike<T>,
  show: (item: T) => string,
  limit = shownElements,
): string {
  const shown = Array.from({ length: Math.min(items.length, limit) }, (_, index) =>
    show(items[index]),
  );
  return [...shown, ...(items.length > limit ? ['…'] : [])].join(', ');
}

/** The first elements. */
export function preview(engine: Engine, value: Value): string {
  if (value === null) return '';
  if ('dims' in value) return showList(elementsOf(engine, value), showElement);
  if ('size' in value) return showList([...value], (pair) => pair.map(showElement).join(': '));
  return showList(value, (item) => `(${preview(engine, item)})`, 2);
}

/** Where the largest element of a float tensor is, which for a classifier is its answer. */
export function describeRange(engine: Engine, value: Value): string {
  if (value === null || !('dims' in value) || !value.type.includes('float')) return '';
  const elements = elementsOf(engine, value) as ArrayLike<number>;
  if (elements.length < 2) return '';
  let [least, most, nans] = [-1, -1, 0];
  for (let index = 0; index < elements.length; index++) {
    if (Number.isNaN(elements[index])) {
      nans++;
      continue;
    }
    if (least < 0 || elements[index] < elements[least]) least = index;
    if (most < 0 || elements[index] > elements[most]) most = index;
  }
  if (most < 0) return 'all NaN';
  const range = `largest ${showElement(elements[most])} at index ${most}, smallest ${showElement(elements[least])}`;
  return nans > 0 ? `${range}, ${nans} NaN` : range;
}

/** "1x3x224x224". An empty text is a scalar's shape. */
export function parseShape(text: string): number[] | undefined {
  const sizes = text.trim() === '' ? [] : text.split(/[x×,]/i);
  return sizes.every((size) => /^\s*\d+\s*$/.test(size)) ? sizes.map(Number) : undefined;
}
