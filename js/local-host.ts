import { watchAbort } from './abort.js';
import type { Context, Engine, Host } from './engine.js';
import { type Message, Reader } from './message.js';
import { type Description, readDescription } from './metadata.js';
import type { ExternalData } from './sources.js';

/** A model in this thread's memory, which background threads share. */
export class LocalHost implements Host {
  private constructor(
    readonly local: Context,
    readonly description: Description,
  ) {}

  static async open(engine: Engine, request: Message, data: ExternalData): Promise<LocalHost> {
    const context = engine.newContext();
    try {
      // A request without a model's bytes names a file. The core reads that without JavaScript.
      const reply =
        request.length === 1
          ? await context.callInBackground(request)
          : data.call(context, request);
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
