import { watchAbort } from '../base/abort.js';
import { type Message, Reader, byteSizeOf, errorCodeOf, hasFailed } from '../wire/message.js';
import type { Description } from '../wire/metadata.js';
import type { Context } from './context.js';
import { readDescription } from './description.js';
import type { Engine, Host } from './engine.js';
import type { ExternalData } from './external-data.js';

// A smaller model is ready before a worker could start.
const largeModelBytes = 4 << 20;

/** Only the calling thread can read external data for the core. */
async function load(
  engine: Engine,
  context: Context,
  request: Message,
  data: ExternalData,
): Promise<Message> {
  // A request without a model's bytes names a file, and the core reads those beside it too.
  if (request.length === 1) return context.callInBackground(request);
  // For WebAssembly, going to the background takes no further copy of the bytes.
  if (engine.target === 'wasm' && data.given.size === 0 && byteSizeOf(request) > largeModelBytes) {
    const reply = await context.callInBackground(request);
    if (!hasFailed(reply)) return reply;
  }
  return data.call(context, request);
}

export async function callAside(
  engine: Engine,
  request: Message,
  data: ExternalData,
  signal: AbortSignal | undefined,
): Promise<Message> {
  const context = engine.newContext();
  try {
    if (data.given.size === 0) {
      const work = context.callInBackground(request);
      const reply = await watchAbort(work, signal, () => context.setAborted(true));
      // That may mean external data, which only the calling thread can read.
      if (errorCodeOf(reply) !== 'IO_ERROR') return reply;
    }
    return data.call(context, request);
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

  static async open(engine: Engine, request: Message, data: ExternalData): Promise<LocalHost> {
    const context = engine.newContext();
    try {
      const reply = await load(engine, context, request, data);
      return new LocalHost(context, readDescription(new Reader(reply)));
    } catch (error) {
      context.free();
      throw error;
    }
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
