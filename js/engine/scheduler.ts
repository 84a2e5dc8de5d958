import { throwIfAborted, untilAborted } from '../base/abort.js';
import { type Message, byteSizeOf, copyMessage, errorCodeOf, hasFailed } from '../wire/message.js';
import type { Host } from './engine.js';
import { type Lane, Lanes, type Leftovers } from './lanes.js';
import { type RunOn, type SessionOptions, runOnOf } from './options.js';
import { Placer } from './placer.js';

// More than there are cores, so that a few long runs hold up no short one.
const leastLanes = 8;
// Copying this much costs nothing beside a run in the background.
const cheapCopyBytes = 1 << 20;

export interface Call<Kept> {
  /** Its buffers may change as soon as it has been handed over. */
  request: Message;
  readonly signal: AbortSignal | undefined;
  /** What a plain run will leave in its lane. Other calls have none. */
  readonly kept?: Kept;
  /** The lane whose caches the run needs, from `lanes.takeWith`. */
  lane?: Lane<Kept>;
}

interface Waiting<Kept> {
  readonly call: Call<Kept>;
  readonly start: (lane: Lane<Kept> | Promise<never>) => void;
}

/** Starts a model's calls in their order, side by side. */
export class Scheduler<Kept extends Leftovers> {
  readonly lanes: Lanes<Kept>;
  private readonly placer: Placer;
  private readonly runOn: RunOn;
  private readonly sharesMemory: boolean;
  private readonly waiting: Waiting<Kept>[] = [];
  /** Those that found no memory beside others, and wait to be alone. The first may be running. */
  private readonly loners = new Set<() => void>();
  /** Those that have a lane, and those of them that wait to be alone. */
  private running = 0;
  private resting = 0;
  private started = 0;
  private unfinished = 0;
  private onFinished: (() => void) | undefined;

  constructor(host: Host, options: SessionOptions) {
    this.lanes = new Lanes(host, Math.max(leastLanes, host.description.report.threads));
    this.runOn = runOnOf(options);
    this.placer = new Placer(this.runOn);
    this.sharesMemory = !Number.isFinite(options.memoryLimit);
  }

  send(call: Call<Kept>): Promise<Message> {
    // A call that is aborted while it waits need not keep its inputs until its turn.
    return untilAborted(this.serve(call), call.signal, () => (call.request = []));
  }

  /** Waits for the calls that were asked for. */
  async release(): Promise<void> {
    // A getter of a run's arguments may call this, before that run has its place in the queue.
    await Promise.resolve();
    if (this.unfinished > 0) await new Promise<void>((resolve) => (this.onFinished = resolve));
    this.lanes.release();
  }

  private async serve(call: Call<Kept>): Promise<Message> {
    const continues = call.lane !== undefined;
    let lane: Lane<Kept> | undefined;
    let isCopy = false;
    this.unfinished++;
    try {
      const mayStart = this.waiting.length === 0 && this.loners.size === 0;
      lane = mayStart ? (call.lane ?? this.lanes.take()) : undefined;
      if (lane) {
        this.running++;
      } else {
        call.request = copyMessage(call.request);
        isCopy = true;
        lane = await new Promise<Lane<Kept>>((start) => this.waiting.push({ call, start }));
      }
      throwIfAborted(call.signal);
      // Aborting any call can end a worker that has a copy of the model, with its caches.
      if (call.kept || !lane.host.hasOneCopy) lane.kept = call.kept;
      const hadCompany = this.running > 1;
      const started = ++this.started;
      let reply = this.tryHere(lane, call, continues);
      if (!reply) {
        if (!isCopy && (hadCompany || byteSizeOf(call.request) <= cheapCopyBytes)) {
          call.request = copyMessage(call.request);
          isCopy = true;
        }
        reply = await this.inBackground(lane, call);
      } else if (this.lacksMemory(reply)) {
        call.request = copyMessage(call.request);
        isCopy = true;
      }
      // Runs that fit one after the other must not fail for having been asked for at once.
      const wasAlone = !hadCompany && started === this.started;
      // One that continues may have replaced its caches before it failed.
      if (wasAlone || continues || !isCopy || !this.lacksMemory(reply)) return reply;
      return await this.alone(lane, call);
    } finally {
      if (lane) this.running--;
      if (lane ?? call.lane) this.lanes.giveBack(lane ?? (call.lane as Lane<Kept>));
      this.startNext();
      if (--this.unfinished === 0) this.onFinished?.();
    }
  }

  private lacksMemory(reply: Message): boolean {
    return this.sharesMemory && hasFailed(reply) && errorCodeOf(reply) === 'OUT_OF_MEMORY';
  }

  private tryHere(lane: Lane<Kept>, call: Call<Kept>, continues: boolean): Message | undefined {
    if (call.kept) return this.placer.tryHere(lane, call.request, continues);
    return this.runOn === 'caller' ? lane.host.local?.call(call.request) : undefined;
  }

  private inBackground(lane: Lane<Kept>, { request, signal, kept }: Call<Kept>): Promise<Message> {
    const run = (): Promise<Message> => lane.host.runInBackground(request, signal);
    return kept ? this.placer.inBackground(request, run) : run();
  }

  private async alone(lane: Lane<Kept>, call: Call<Kept>): Promise<Message> {
    let begin: () => void = () => undefined;
    const turn = new Promise<void>((resolve) => (begin = resolve));
    this.loners.add(begin);
    this.resting++;
    try {
      this.startNext();
      await untilAborted(turn, call.signal).finally(() => this.resting--);
      throwIfAborted(call.signal);
      return this.tryHere(lane, call, false) ?? (await this.inBackground(lane, call));
    } finally {
      this.loners.delete(begin);
    }
  }

  private startNext(): void {
    for (const begin of this.loners) return this.running === this.resting ? begin() : undefined;
    while (this.waiting.length > 0) {
      const { call, start } = this.waiting[0];
      try {
        const lane = call.lane ?? this.lanes.take();
        if (!lane) return;
        this.running++;
        start(lane);
      } catch (error) {
        start(Promise.reject(error as Error));
      }
      this.waiting.shift();
    }
  }
}
