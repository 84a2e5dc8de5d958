import { type Message, errorCodeOf, hasFailed, switchLastOptional } from '../wire/message.js';
import type { Lane } from './lanes.js';
import type { RunOn } from './options.js';

// A quarter of a frame. Handing a longer run to another thread costs a few percent at most.
const shortRunMilliseconds = 4;
// A loop of short runs would never give the event loop a turn, so now and then one is handed over.
const turnMilliseconds = 16;
/** A run that looked short gives up after this long, and starts again in the background. */
export const patienceMilliseconds = 12;

/** Chooses the thread for each of a model's runs. */
export class Placer {
  private lastRun = { sizes: [] as number[], milliseconds: Infinity };
  private localMilliseconds = 0;

  constructor(private readonly runOn: RunOn) {}

  /**
   * Does the run on this thread, if that suits it. The request ends with its time limit. A run that
   * `continues` needs the caches of its lane's last run, and so goes to the same copy of the model.
   */
  tryHere(lane: Lane<unknown>, request: Message, continues: boolean): Message | undefined {
    const { host } = lane;
    const isShort = this.looksShort(request);
    if (isShort) host.wantLocal?.();
    const canMove = !continues || host.hasOneCopy;
    if (canMove) lane.place = isShort ? host.local : undefined;
    const givesUp = canMove && this.runOn === 'auto';
    if (lane.place) {
      switchLastOptional(request, givesUp);
      const began = performance.now();
      const reply = lane.place.call(request);
      this.localMilliseconds += this.note(request, reply, began);
      if (!(givesUp && hasFailed(reply) && errorCodeOf(reply) === 'ABORTED')) return reply;
      lane.place = undefined;
    }
    switchLastOptional(request, false);
    return undefined;
  }

  /** Times a run that tryHere() has left. */
  async inBackground(request: Message, run: () => Promise<Message>): Promise<Message> {
    const sizes = request.map(({ length }) => ({ length }));
    const began = performance.now();
    const reply = await run();
    this.note(sizes, reply, began);
    this.localMilliseconds = 0;
    return reply;
  }

  private note(request: readonly { length: number }[], reply: Message, began: number): number {
    const milliseconds = performance.now() - began;
    // A run that failed says nothing about the time that a whole one takes.
    this.lastRun = {
      sizes: request.map(({ length }) => length),
      milliseconds: hasFailed(reply) ? Infinity : milliseconds,
    };
    return milliseconds;
  }

  private looksShort(request: Message): boolean {
    if (this.runOn !== 'auto') return this.runOn === 'caller';
    if (this.localMilliseconds > turnMilliseconds) return false;
    // Each input counts alone, as a prompt is small beside a cache. Attention grows with its square.
    const { sizes, milliseconds } = this.lastRun;
    const growth = request.reduce(
      (most, { length }, at) => Math.max(most, length / (sizes[at] || 1)),
      1,
    );
    return milliseconds * growth ** 2 < shortRunMilliseconds;
  }
}
