import { watchAbort } from '../base/abort.js';
import { type Message, Reader, byteSizeOf } from '../wire/message.js';
import type { Description } from '../wire/metadata.js';
import type { Context } from './context.js';
import { readDescription } from './description.js';
import type { Engine, Host } from './engine.js';
import type { ExternalData } from './external-data.js';

// A smaller model is ready before a worker could start.
const largeModelBytes = 4 << 20;

function inBackground(
  engine: Engine,
  context: Context,
  request: Message,
  data: ExternalData,
  signal: AbortSignal | undefined,
): Promise<Message> {
  const work = coreReads(engine, data)
    ? context.callInBackground(request)
    : data.callInBackground(context, request, signal);
  return watchAbort(work, signal, () => context.setAborted(true));
}

/** The addon reads a file, and the data files beside it, by itself. */
export function coreReads(engine: Engine, data: ExternalData): boolean {
  return engine.target === 'native' && data.isBesideModel;
}

export async function callAside(
  engine: Engine,
  request: Message,
  data: ExternalData,
  signal: AbortSignal | undefined,
): Promise<Message> {
  const context = engine.newContext();
  try {
    return await inBackground(engine, context, request, data, signal);
  } finally {
    context.free();
  }
}

/** A model in this thread's memory, which background threads share. */
export class LocalHost implements Host {
  readonly hasOneCopy = true;

  private constructor(
    readonly local: Context,
    readonly description: Description,
  ) {}

  static async open(
    engine: Engine,
    request: Message,
    data: ExternalData,
    signal?: AbortSignal,
  ): Promise<LocalHost> {
    // For the addon, but not for WebAssembly, the background takes a further copy of the bytes.
    const isLarge = engine.target === 'wasm' && byteSizeOf(request) > largeModelBytes;
    const context = engine.newContext();
    try {
      const reply =
        signal || isLarge || coreReads(engine, data)
          ? await inBackground(engine, context, request, data, signal)
          : data.call(context, request);
      return new LocalHost(context, readDescription(new Reader(reply)));
    } catch (error) {
      context.free();
      throw error;
    }
  }

  another(): LocalHost {
    return new LocalHost(this.local.share(), this.description);
  }

  async runInBackground(request: Message, signal: AbortSignal | undefined): Promise<Message> {
    const reply = this.local.callInBackground(request);
    if (!signal) return reply;
    try {
      return await watchAbort(reply, signal, () => this.local.setAborted(true));
    } finally {
      this.local.setAborted(false);
    }
  }

  release(): void {
    this.local.free();
  }
}
