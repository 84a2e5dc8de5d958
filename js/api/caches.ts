// Key and value caches that are fed back, without moving them whole for each token.
// core/wire/kept_caches.h is the other side.
import type { RunReply } from '../generated/messages.js';
import { type ElementFacts, factsOfName } from '../tensors/element-types.js';
import {
  type DataSource,
  type TensorData,
  type TensorLike,
  lazyTensor,
  unreadSourceOf,
} from '../tensors/tensor.js';
import { bytesOf } from '../wire/message.js';
import type { NamedValues, Value } from '../wire/values.js';

/** The rows that a cache gained in one run. Nothing ever changes them. */
interface Growth {
  readonly earlier: Growth | undefined;
  readonly first: number;
  readonly rows: TensorLike;
}

function lengthOf(dims: readonly number[]): number {
  return dims[dims.length - 2];
}

/** One state of a cache, which is what one tensor holds until its data is read. */
class Version implements DataSource {
  constructor(
    readonly growth: Growth,
    readonly dims: readonly number[],
  ) {}

  makeData(): TensorData {
    const { dims } = this;
    const array = factsOfName(this.growth.rows.type)?.array as NonNullable<ElementFacts['array']>;
    const rowBytes = dims[dims.length - 1] * array.BYTES_PER_ELEMENT;
    const lines = dims.slice(0, -2).reduce((product, size) => product * size, 1);
    const whole = new Uint8Array(lines * lengthOf(dims) * rowBytes);
    for (let growth: Growth | undefined = this.growth; growth; growth = growth.earlier) {
      const bytes = bytesOf(growth.rows.data as ArrayBufferView);
      const step = bytes.length / lines;
      for (let line = 0; line < lines; line++) {
        const offset = (line * lengthOf(dims) + growth.first) * rowBytes;
        whole.set(bytes.subarray(line * step, (line + 1) * step), offset);
      }
    }
    return new array(whole.buffer);
  }
}

/** What the core kept of one run, by name. */
export type Kept = Map<string, Version>;

/** Whoever has seen a tensor's data may have changed it. */
function intactVersionOf(value: Value | undefined): Version | undefined {
  const version = unreadSourceOf(value);
  if (!(version instanceof Version)) return undefined;
  const { type, dims } = value as TensorLike;
  const hasItsDims =
    Array.isArray(dims) &&
    dims.length === version.dims.length &&
    version.dims.every((size, axis) => size === dims[axis]);
  return hasItsDims && type === version.growth.rows.type ? version : undefined;
}

/** Whether a run with these feeds would go on from what was kept. */
export function continuesFrom(kept: Kept, feeds: NamedValues): boolean {
  const versions = new Set(Object.values(feeds ?? {}).map(unreadSourceOf));
  return [...kept.values()].some((version) => versions.has(version));
}

/** The caches that go into one run and come out of it. */
export class CacheExchange {
  /** Inputs, each with the name under which the core has it, or is to keep it. */
  readonly references: { input: string; output: string }[] = [];
  /** The feeds that have to be sent. */
  readonly values: NamedValues;
  /** Empty until the run has succeeded. */
  readonly kept: Kept = new Map();
  private readonly fed: Kept = new Map();

  /** `earlier` is what the last run in the same lane kept. */
  constructor(feeds: NamedValues, earlier: Kept | undefined) {
    this.values = feeds;
    const entries = Object.entries(feeds ?? {});
    if (!entries.some(([, value]) => unreadSourceOf(value))) return;
    const names = new Map<Version, string>();
    earlier?.forEach((version, name) => names.set(version, name));
    const sent: [string, Value | undefined][] = [];
    for (const [input, value] of entries) {
      const version = intactVersionOf(value);
      if (!version) {
        sent.push([input, value]);
        continue;
      }
      let name = names.get(version);
      if (name === undefined) {
        // It is an older one, or another session's. It is sent once, and stays unread.
        for (name = input; earlier?.has(name) || this.fed.has(name);) name += "'";
        sent.push([
          input,
          { type: version.growth.rows.type, dims: version.dims, data: version.makeData() },
        ]);
      }
      this.references.push({ input, output: name });
      this.fed.set(name, version);
    }
    this.values = Object.fromEntries(sent);
  }

  take(growths: RunReply['caches']): [string, TensorLike][] {
    this.fed.forEach((version, name) => this.kept.set(name, version));
    return growths.map(({ output, shape: dims, parent, rows }) => {
      const earlier = parent === '' ? undefined : this.fed.get(parent)?.growth;
      const first = earlier ? earlier.first + lengthOf(earlier.rows.dims) : 0;
      const growth = earlier && lengthOf(rows.dims) === 0 ? earlier : { earlier, first, rows };
      const version = new Version(growth, dims);
      this.kept.set(output, version);
      return [output, lazyTensor(rows.type, [...dims], version)];
    });
  }
}
