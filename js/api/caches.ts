// Key and value caches that are fed back, without moving them whole for each token.
// core/wire/kept_caches.h is the other side.
import type { RunReply } from '../generated/messages.js';
import { type ElementFacts, factsOfName } from '../tensors/element-types.js';
import { type TensorData, type TensorLike, isUnread, lazyTensor } from '../tensors/tensor.js';
import { bytesOf } from '../wire/message.js';
import type { NamedValues } from '../wire/values.js';

/** The rows that a cache gained in one run. Nothing ever changes them. */
interface Growth {
  readonly earlier: Growth | undefined;
  readonly first: number;
  readonly rows: TensorLike;
}

/** What the core kept of one run, by output name. */
export type Kept = Map<string, { readonly growth: Growth; readonly dims: readonly number[] }>;

const origins = new WeakMap<object, { readonly kept: Kept; readonly output: string }>();

function lengthOf(dims: readonly number[]): number {
  return dims[dims.length - 2];
}

function assemble(last: Growth, dims: readonly number[]): TensorData {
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
function cacheTensor(growth: Growth, dims: readonly number[]): TensorLike {
  return lazyTensor(growth.rows.type, [...dims], () => assemble(growth, dims));
}

/** The caches that go into one run and come out of it. */
export class CacheExchange {
  /** Input names, each with the earlier output that the core is to take for it. */
  readonly references = new Map<string, string>();
  readonly kept: Kept = new Map();

  /** `earlier` is what the run before this one kept. */
  constructor(
    feeds: NamedValues,
    private readonly earlier: Kept | undefined,
  ) {
    if (!earlier?.size) return;
    for (const [name, value] of Object.entries(feeds ?? {})) {
      const tensor = value as TensorLike;
      const origin = origins.get(tensor);
      const cache = origin?.kept === earlier ? earlier.get(origin.output) : undefined;
      // Whoever has seen a tensor's data may have changed it.
      const isIntact = cache && isUnread(tensor) && tensor.type === cache.growth.rows.type;
      if (origin && isIntact && String(tensor.dims) === String(cache.dims)) {
        this.references.set(name, origin.output);
      }
    }
  }

  /** The feeds that have to be sent. */
  without(feeds: NamedValues): NamedValues {
    if (this.references.size === 0) return feeds;
    return Object.fromEntries(Object.entries(feeds).filter(([name]) => !this.references.has(name)));
  }

  take(growths: RunReply['caches']): [string, TensorLike][] {
    return growths.map(({ output, shape: dims, parent, rows }) => {
      const earlier = this.earlier?.get(parent)?.growth;
      const first = earlier ? earlier.first + lengthOf(earlier.rows.dims) : 0;
      const growth = { earlier, first, rows };
      const tensor = cacheTensor(growth, dims);
      this.kept.set(output, { growth, dims });
      origins.set(tensor, { kept: this.kept, output });
      return [output, tensor];
    });
  }
}
