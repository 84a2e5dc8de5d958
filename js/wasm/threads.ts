// The workers of a module with shared memory. Those of the core's pool never return to JavaScript.
// Runners do: each makes one call at a time for the first thread.
import { outOfMemory } from '../engine/context.js';
import { Runtime } from './context.js';
import { Instance, type Process, type ThreadStart } from './instance.js';
import { Remote, type StartWorker, WorkerLost } from './remote.js';

const maxRunners = 4;

interface Runner {
  readonly remote: Remote;
  /** False if workers are forbidden, as by a content security policy. */
  readonly hasStarted: Promise<boolean>;
}

export class Threads {
  readonly runtime: Runtime;
  private readonly runners: Runner[] = [];
  private readonly idle: Runner[] = [];
  private readonly waiting: ((runner: Runner) => void)[] = [];

  constructor(
    private readonly process: Process,
    private readonly startWorker: StartWorker,
  ) {
    const instance = new Instance(process, (start) => this.spawn(start));
    this.runtime = new Runtime(instance, (context, request) => this.call(context, request));
  }

  /** Starts the first runner, so that it is ready by the time that a model has loaded. */
  prepare(): void {
    if (this.runners.length === 0) this.addRunner();
  }

  private addRunner(): void {
    const { exports } = this.runtime.instance;
    const result = exports.aligned_alloc(8, 8);
    // spawn() takes a thread without a routine for a runner.
    if (result !== 0) exports.pthread_create(result, 0, 0, 0);
    exports.free(result);
    if (this.runners.length === 0) throw outOfMemory();
  }

  private spawn(start: ThreadStart): boolean {
    const remote = new Remote(this.startWorker, (next) => this.spawn(next));
    const started = remote.ask({ kind: 'start', process: this.process, start });
    if (start.routine === 0) {
      const runner = {
        remote,
        hasStarted: started.then(
          () => true,
          () => false,
        ),
      };
      this.runners.push(runner);
      this.idle.push(runner);
    } else {
      // The pool manages without a member that never came, but would wait for one that trapped.
      started.catch((error: unknown) => error instanceof WorkerLost || this.crash(error));
    }
    return true;
  }

  private crash(cause: unknown): Error {
    const trap = this.runtime.crash(cause);
    for (const { remote } of this.runners) remote.terminate(trap);
    return trap;
  }

  private async call(context: number, request: number): Promise<number | undefined> {
    if (this.idle.length === 0 && this.runners.length < maxRunners) this.addRunner();
    const runner =
      this.idle.pop() ?? (await new Promise<Runner>((take) => this.waiting.push(take)));
    const { remote, hasStarted } = runner;
    const order = { kind: 'call', context, request } as const;
    try {
      return await remote.awaited(
        hasStarted.then((ok) => (ok ? remote.ask<number>(order) : undefined)),
      );
    } catch (error) {
      throw this.crash(error);
    } finally {
      const next = this.waiting.shift();
      if (next) next(runner);
      else this.idle.push(runner);
    }
  }
}
