import { throwIfAborted, untilAborted } from './abort.js';
import type { Context, Host } from './engine.js';
import { type Message, byteSizeOf, copyMessage, hasFailed } from './message.js';
import { hasLoops } from './metadata.js';
import type { RunOn } from './options.js';

// A quarter of a frame. Handing a longer run to another thread costs a few percent at most.
const shortRunMilliseconds = 4;

/** Does a model's runs in the order of their calls, each on the thread that suits it. */
export class Scheduler {
  private unfinished = 0;
  private lastJob: Promise<unknown> = Promise.resolve();
  private lastRun = { bytes: 0, milliseconds: Infinity };
  private lastPlace: Context | undefined;
  private readonly runOn: RunOn;

  constructor(
    private readonly host: Host,
    runOn: RunOn,
  ) {
    this.runOn = runOn === 'auto' && hasLoops(host.description) ? 'background' : runOn;
  }

  /**
   * The request's buffers may change as soon as this returns. A run that `continues` needs the
   * caches of the run before it, and so goes where that one went.
   */
  run(request: Message, signal: AbortSignal | undefined, continues: boolean): Promise<Message> {
    throwIfAborted(signal);
    const mustWait = this.unfinished > 0;
    const kept = mustWait ? copyMessage(request) : request;
    this.unfinished++;
    const start = (): Promise<Message> => this.start(kept, signal, continues);
    const job = mustWait ? this.lastJob.then(start) : start();
    this.lastJob = job.then(ignore, ignore);
    return untilAborted(job, signal);
  }

  /** Waits for the runs that were asked for. */
  async release(): Promise<void> {
    await this.lastJob;
    this.host.release();
  }

  private async start(
    request: Message,
    signal: AbortSignal | undefined,
    continues: boolean,
  ): Promise<Message> {
    try {
      throwIfAborted(signal);
      const bytes = byteSizeOf(request);
      const isShort = this.looksShort(bytes);
      if (isShort) this.host.wantLocal?.();
      if (!continues) this.lastPlace = isShort ? this.host.local : undefined;
      const local = this.lastPlace;
      const began = performance.now();
      const reply = local?.call(request) ?? (await this.host.runInBackground(request, signal));
      // A run that failed says nothing about the time that a whole one takes.
      const milliseconds = hasFailed(reply) ? Infinity : performance.now() - began;
      this.lastRun = { bytes, milliseconds };
      return reply;
    } finally {
      this.unfinished--;
    }
  }

  private looksShort(bytes: number): boolean {
    if (this.runOn !== 'auto') return this.runOn === 'caller';
    // Attention grows with the square of its input.
    const growth = Math.max(1, bytes / this.lastRun.bytes) ** 2;
    return this.lastRun.milliseconds * growth < shortRunMilliseconds;
  }
}

function ignore(): void {}
