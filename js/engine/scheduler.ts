import { throwIfAborted, untilAborted } from '../base/abort.js';
import { type Message, copyMessage, hasFailed } from '../wire/message.js';
import type { Context } from './context.js';
import { hasLoops } from './description.js';
import type { Host } from './engine.js';
import type { RunOn } from './options.js';

// A quarter of a frame. Handing a longer run to another thread costs a few percent at most.
const shortRunMilliseconds = 4;
// A loop of short runs would never give the event loop a turn, so now and then one is handed over.
const turnMilliseconds = 16;

/** Does a model's runs in the order of their calls, each on the thread that suits it. */
export class Scheduler {
  private unfinished = 0;
  private lastJob: Promise<unknown> = Promise.resolve();
  private lastRun = { sizes: [] as number[], milliseconds: Infinity };
  private lastPlace: Context | undefined;
  private localMilliseconds = 0;
  private readonly runOn: RunOn;

  constructor(
    private readonly host: Host,
    runOn: RunOn,
  ) {
    this.runOn = runOn === 'auto' && hasLoops(host.description) ? 'background' : runOn;
  }

  /**
   * The request's buffers may change as soon as this returns. A run that `continues` needs the
   * caches of the run before it, and so goes to the same copy of the model.
   */
  run(request: Message, signal: AbortSignal | undefined, continues: boolean): Promise<Message> {
    throwIfAborted(signal);
    const mustWait = this.unfinished > 0;
    const kept = mustWait ? copyMessage(request) : request;
    this.unfinished++;
    const start = (): Promise<Message> => this.start(kept, signal, continues);
    const earlier = this.lastJob;
    let finish = ignore;
    // Set first, as starting reads the caller's signal, which may ask for another run.
    this.lastJob = new Promise<void>((resolve) => (finish = () => resolve()));
    const job = mustWait ? earlier.then(start) : start();
    job.then(finish, finish);
    return untilAborted(job, signal);
  }

  /** Waits for the runs that were asked for. */
  async release(): Promise<void> {
    // A getter of a run's arguments may call this, before that run has its place in the queue.
    do await this.lastJob;
    while (this.unfinished > 0);
    this.host.release();
  }

  private async start(
    request: Message,
    signal: AbortSignal | undefined,
    continues: boolean,
  ): Promise<Message> {
    try {
      throwIfAborted(signal);
      const sizes = request.map(({ length }) => length);
      const isShort = this.looksShort(sizes);
      if (isShort) this.host.wantLocal?.();
      if (!continues || this.host.hasOneCopy)
        this.lastPlace = isShort ? this.host.local : undefined;
      const local = this.lastPlace;
      const began = performance.now();
      const reply = local?.call(request) ?? (await this.host.runInBackground(request, signal));
      const milliseconds = performance.now() - began;
      this.localMilliseconds = local ? this.localMilliseconds + milliseconds : 0;
      // A run that failed says nothing about the time that a whole one takes.
      this.lastRun = { sizes, milliseconds: hasFailed(reply) ? Infinity : milliseconds };
      return reply;
    } finally {
      this.unfinished--;
    }
  }

  private looksShort(sizes: number[]): boolean {
    if (this.runOn !== 'auto') return this.runOn === 'caller';
    if (this.localMilliseconds > turnMilliseconds) return false;
    // Each input counts alone, as a prompt is small beside a cache. Attention grows with its square.
    const { sizes: before, milliseconds } = this.lastRun;
    const growth = sizes.reduce((most, size, at) => Math.max(most, size / (before[at] || 1)), 1);
    return milliseconds * growth ** 2 < shortRunMilliseconds;
  }
}

function ignore(): void {}
