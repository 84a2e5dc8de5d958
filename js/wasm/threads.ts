// The workers of a module with shared memory. Those of the core's pool never return to JavaScript.
// Runners do: each makes one call at a time for the first thread.
import { whileAlive } from '../base/timers.js';
import { type ReadData, outOfMemory } from '../engine/context.js';
import { Runtime } from './context.js';
import { Instance, type Process, type ThreadStart } from './instance.js';
import { type Plea, Remote, type StartWorker, WorkerLost } from './remote.js';

// A worker takes about this long to start, so a call first waits as long for a runner that exists.
const stallMilliseconds = 20;
const restMilliseconds = 10000;
const maxRunners = 256;

interface Runner {
  readonly start: ThreadStart;
  readonly remote: Remote;
  /** False if workers are forbidden, as by a content security policy. */
  readonly hasStarted: Promise<boolean>;
  /** Serves the call in progress. */
  read?: ReadData;
  isStale?: boolean;
}

export class Threads {
  readonly runtime: Runtime;
  private readonly runners = new Set<Runner>();
  /** The one that worked last comes last. */
  private readonly idle: Runner[] = [];
  private readonly waiting: ((runner: Runner) => void)[] = [];
  /** The stacks of runners that have ended. */
  private readonly vacant: ThreadStart[] = [];
  private stall: ReturnType<typeof setTimeout> | undefined;
  private isRetiring = false;

  constructor(
    private readonly process: Process,
    private readonly startWorker: StartWorker,
  ) {
    const instance = new Instance(process, (start) => this.spawn(start));
    this.runtime = new Runtime(instance, (context, request, read) =>
      this.call(context, request, read),
    );
  }

  /** Starts the first runner, so that it is ready by the time that a model has loaded. */
  prepare(): void {
    if (this.runners.size === 0) this.addRunner();
    if (this.runners.size === 0) throw outOfMemory();
  }

  private addRunner(): void {
    const vacant = this.vacant.pop();
    if (vacant) return void this.spawn(vacant);
    const { exports } = this.runtime.instance;
    const result = exports.aligned_alloc(8, 8);
    // spawn() takes a thread without a routine for a runner.
    if (result !== 0) exports.pthread_create(result, 0, 0, 0);
    exports.free(result);
  }

  private spawn(start: ThreadStart): boolean {
    let runner: Runner | undefined;
    const remote = new Remote(this.startWorker, (plea) => this.grant(plea, runner?.read));
    const started = remote.ask({ kind: 'start', process: this.process, start });
    if (start.routine === 0) {
      const hasStarted = started.then(
        () => true,
        () => false,
      );
      runner = { start, remote, hasStarted };
      this.runners.add(runner);
      this.offer(runner);
    } else {
      // The pool manages without a member that never came, but would wait for one that trapped.
      started.catch((error: unknown) => error instanceof WorkerLost || this.crash(error));
    }
    return true;
  }

  private grant(plea: Plea, read: ReadData | undefined): void {
    if (plea.kind === 'spawn') return void this.spawn(plea.start);
    const destination = this.runtime.instance.heap.bytes(plea.address, plea.size);
    Atomics.store(plea.outcome, 0, read?.(plea.location, plea.offset, destination) ? 1 : -1);
    Atomics.notify(plea.outcome, 0);
  }

  private crash(cause: unknown): Error {
    const trap = this.runtime.crash(cause);
    for (const { remote } of this.runners) remote.terminate(trap);
    return trap;
  }

  private offer(runner: Runner): void {
    runner.isStale = false;
    const next = this.waiting.shift();
    if (next) next(runner);
    else this.idle.push(runner);
    clearTimeout(this.stall);
    this.stall = undefined;
    this.watchStall();
    if (this.runners.size > 1) this.watchIdle();
  }

  private watchStall(): void {
    if (this.waiting.length === 0 || this.runners.size >= maxRunners) return;
    this.stall ??= setTimeout(() => this.runtime.trap ?? this.addRunner(), stallMilliseconds);
  }

  private watchIdle(): void {
    if (this.isRetiring) return;
    this.isRetiring = true;
    whileAlive(restMilliseconds, () => {
      this.isRetiring = false;
      while (this.idle[0]?.isStale && this.runners.size > 1) {
        const runner = this.idle.shift() as Runner;
        runner.remote.terminate();
        this.runners.delete(runner);
        this.vacant.push(runner.start);
      }
      for (const runner of this.idle) runner.isStale = true;
      if (this.runners.size > 1) this.watchIdle();
    });
  }

  private async call(
    context: number,
    request: number,
    read?: ReadData,
  ): Promise<number | undefined> {
    this.prepare();
    if (this.idle.length === 0 && this.runners.size < this.process.cores) this.addRunner();
    const runner =
      this.idle.pop() ??
      (await new Promise<Runner>((take) => {
        this.waiting.push(take);
        this.watchStall();
      }));
    const { remote, hasStarted } = runner;
    const order = { kind: 'call', context, request } as const;
    runner.read = read;
    try {
      return await remote.awaited(
        hasStarted.then((ok) => (ok ? remote.ask<number>(order) : undefined)),
      );
    } catch (error) {
      throw this.crash(error);
    } finally {
      runner.read = undefined;
      this.offer(runner);
    }
  }
}
