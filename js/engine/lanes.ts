import { whileAlive } from '../base/timers.js';
import type { Context } from './context.js';
import type { Host } from './engine.js';

// A generation that pauses for longer sends its caches again.
const cacheMilliseconds = 30000;

/** What a run has left in the core for the next one. */
export interface Leftovers {
  readonly size: number;
}

/** Serves one call at a time. */
export interface Lane<Kept> {
  host: Host;
  kept: Kept | undefined;
  /** The copy on the calling thread, if the last run went there. */
  place: Context | undefined;
  isStale: boolean;
}

/** The contexts that share one loaded model. They are made as runs need them. */
export class Lanes<Kept extends Leftovers> {
  /** The one that was used last comes last. */
  private readonly idle: Lane<Kept>[] = [];
  private readonly all: Lane<Kept>[] = [];
  private cancelExpiry: (() => void) | undefined;

  constructor(
    host: Host,
    private readonly most: number,
  ) {
    this.idle.push(this.add(host));
  }

  /** An idle lane whose caches are of use. */
  takeWith(isUseful: (kept: Kept) => boolean): Lane<Kept> | undefined {
    return this.takeAt(this.idle.findIndex(({ kept }) => kept?.size && isUseful(kept)));
  }

  /** Spares the newest caches. Undefined if all lanes are busy. */
  take(): Lane<Kept> | undefined {
    if (this.idle.length > 0) {
      const empty = this.idle.findIndex(({ kept }) => !kept?.size);
      return this.takeAt(Math.max(empty, 0));
    }
    const host = this.all.length < this.most ? this.all[0].host.another() : undefined;
    return host && this.add(host);
  }

  giveBack(lane: Lane<Kept>): void {
    lane.isStale = false;
    this.idle.push(lane);
  }

  /** Says that a lane has caches, which are to go once nobody uses them. */
  watchCaches(): void {
    if (this.all.length > 0)
      this.cancelExpiry ??= whileAlive(cacheMilliseconds, () => this.expire());
  }

  /** No lane may be busy. */
  release(): void {
    this.cancelExpiry?.();
    for (const { host } of this.all.splice(0)) host.release();
  }

  private add(host: Host): Lane<Kept> {
    const lane = { host, kept: undefined, place: undefined, isStale: false };
    this.all.push(lane);
    return lane;
  }

  private takeAt(index: number): Lane<Kept> | undefined {
    if (index === this.idle.length - 1) return this.idle.pop();
    return index < 0 ? undefined : this.idle.splice(index, 1)[0];
  }

  private expire(): void {
    this.cancelExpiry = undefined;
    for (const lane of this.idle) {
      if (!lane.kept?.size) continue;
      if (!lane.isStale) {
        lane.isStale = true;
        this.watchCaches();
        continue;
      }
      const fresh = lane.host.another();
      if (!fresh) continue;
      lane.host.release();
      Object.assign(lane, { host: fresh, kept: undefined, place: undefined });
    }
  }
}
