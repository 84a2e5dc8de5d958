// Key and value caches that are fed back, without moving them whole for each token.
// core/wire/kept_caches.h is the other side.
import type { RunReply } from '../generated/messages.js';
import { type ElementFacts, factsOfName } from '../tensors/element-types.js';
import { type TensorData, type TensorLike, isUnread, lazyTensor } from '../tensors/tensor.js';
import { bytesOf } from '../wire/message.js';
import type { NamedValues, Value } from '../wire/values.js';

/** The rows that a cache gained in one run. Nothing ever changes them. */
interface Growth {
  readonly earlier: Growth | undefined;
  readonly first: number;
  readonly rows: TensorLike;
}

/** One state of a cache, which is what one tensor holds until its data is read. */
interface Version {
  readonly growth: Growth;
  readonly dims: readonly number[];
}

/** What the core kept of one run, by name. */
export type Kept = Map<string, Version>;

const versions = new WeakMap<object, Version>();

function lengthOf(dims: readonly number[]): number {
  return dims[dims.length - 2];
}

function assemble({ growth: last, dims }: Version): TensorData {
  const array = factsOfName(last.rows.type)?.array as NonNullable<ElementFacts['array']>;
  const rowBytes = dims[dims.length - 1] * array.BYTES_PER_ELEMENT;
  const lines = dims.slice(0, -2).reduce((product, size) => product * size, 1);
  const whole = new Uint8Array(lines * lengthOf(dims) * rowBytes);
  for (let growth: Growth | undefined = last; growth; growth = growth.earlier) {
    const bytes = bytesOf(growth.rows.data as ArrayBufferView);
    const step = bytes.length / lines;
    for (let line = 0; line < lines; line++) {
      const offset = (line * lengthOf(dims) + growth.first) * rowBytes;
      whole.set(bytes.subarray(line * step, (line + 1) * step), offset);
    }
  }
  return new array(whole.buffer);
}

/** Made apart, so that the tensor holds on to nothing but its own rows. */
function cacheTensor(version: Version): TensorLike {
  const tensor = lazyTensor(version.growth.rows.type, [...version.dims], () => assemble(version));
  versions.set(tensor, version);
  return tensor;
}

/** Whoever has seen a tensor's data may have changed it. */
function intactVersionOf(tensor: TensorLike): Version | undefined {
  const version = versions.get(tensor);
  const isIntact =
    version &&
    isUnread(tensor) &&
    tensor.type === version.growth.rows.type &&
    tensor.dims?.length === version.dims.length &&
    version.dims.every((size, axis) => size === tensor.dims[axis]);
  return isIntact ? version : undefined;
}

/** The caches that go into one run and come out of it. */
export class CacheExchange {
  /** Inputs, each with the name under which the core has it, or is to keep it. */
  readonly references: { input: string; output: string }[] = [];
  /** The feeds that have to be sent. */
  readonly values: NamedValues;
  /** Whether the run needs what the one before it left. */
  readonly continues: boolean = false;
  /** Empty until the run has succeeded. */
  readonly kept: Kept = new Map();
  private readonly fed: Kept = new Map();

  /** `earlier` is what the run before this one kept. */
  constructor(feeds: NamedValues, earlier: Kept | undefined) {
    this.values = feeds;
    const entries = Object.entries(feeds ?? {});
    if (!entries.some(([, value]) => versions.has(value as object))) return;
    const names = new Map<Version, string>();
    earlier?.forEach((version, name) => names.set(version, name));
    const sent: [string, Value | undefined][] = [];
    for (const [input, value] of entries) {
      const version = intactVersionOf(value as TensorLike);
      if (!version) {
        sent.push([input, value]);
        continue;
      }
      let name = names.get(version);
      this.continues ||= name !== undefined;
      if (name === undefined) {
        // It is an older one, or another session's. It is sent once, and stays unread.
        for (name = input; earlier?.has(name) || this.fed.has(name); ) name += "'";
        sent.push([input, { type: version.growth.rows.type, dims: version.dims, data: assemble(version) }]);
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
      const version = { growth, dims };
      this.kept.set(output, version);
      return [output, cacheTensor(version)];
    });
  }
}
