import type { Engine } from '../engine/engine.js';
import { elementsOf } from '../files/fit.js';
import type { TensorLike } from '../tensors/tensor.js';
import type { NamedValues } from '../wire/values.js';

/** How far one output is from what it was, in its own unit. */
export interface Movement {
  readonly name: string;
  /** Whether both are tensors of numbers, and of one shape. If not, the figures are 0. */
  readonly isComparable: boolean;
  readonly values: number;
  readonly changed: number;
  readonly largest: number;
  readonly mean: number;
  /** From the least to the greatest of the earlier values. */
  readonly range: number;
}

const holdsNumbers = (value: unknown): value is TensorLike =>
  typeof value === 'object' &&
  value !== null &&
  'dims' in value &&
  (value as TensorLike).type !== 'string';

export function movementsOf(engine: Engine, before: NamedValues, after: NamedValues): Movement[] {
  return Object.entries(before).map(([name, old]) => {
    const now = after[name];
    const isComparable =
      holdsNumbers(old) && holdsNumbers(now) && String(old.dims) === String(now.dims);
    const [from, to] = isComparable ? [elementsOf(engine, old), elementsOf(engine, now)] : [[], []];
    let [changed, largest, sum, least, greatest] = [0, 0, 0, Infinity, -Infinity];
    for (let at = 0; at < from.length; at++) {
      const [was, is] = [Number(from[at]), Number(to[at])];
      if (Number.isFinite(was)) [least, greatest] = [Math.min(least, was), Math.max(greatest, was)];
      if (was === is || Object.is(was, is)) continue;
      const move = Math.abs(is - was);
      [changed, largest, sum] = [changed + 1, Math.max(largest, move), sum + move];
    }
    const [values, range] = [from.length, Math.max(0, greatest - least)];
    return { name, isComparable, values, changed, largest, mean: sum / (values || 1), range };
  });
}
