// Talks to a worker that runs js/wasm/worker.ts.
import { type ErrorCode, IsonnxError } from '../base/errors.js';
import type { Message } from '../wire/message.js';
import type { Process, ThreadStart } from './instance.js';

/** A Node worker or a web worker. */
export interface Channel {
  post(message: Order, transfer: ArrayBuffer[]): void;
  /** Whether the worker keeps the process from ending. At first it does not. */
  keepAlive(isNeeded: boolean): void;
  terminate(): void;
}

export type StartWorker = (
  onMessage: (message: Answer) => void,
  onError: (error: unknown) => void,
) => Channel;

/** A load request and the model's data files. A browser can keep Blobs out of the page's memory. */
export interface StoredModel {
  readonly request: readonly Blob[];
  readonly files: readonly (readonly [string, Blob])[];
}

export type Order =
  // To a thread of a module with shared memory.
  | { kind: 'start'; process: Process; start: ThreadStart }
  | { kind: 'call'; context: number; request: number }
  // To a worker that has a module and a model to itself.
  | { kind: 'load'; module: WebAssembly.Module; model: StoredModel }
  | { kind: 'run'; request: Message };

/** What a thread needs of the first one while it carries out an order. */
export type Plea =
  | { kind: 'spawn'; start: ThreadStart }
  // The thread waits until `outcome` is positive for success, or negative.
  | {
      kind: 'read';
      location: string;
      offset: number;
      address: number;
      size: number;
      outcome: Int32Array;
    };

export type Answer =
  { kind: 'result'; result: unknown } | { kind: 'failure'; code: ErrorCode; detail: string } | Plea;

/** The worker could not start, or has ended. */
export class WorkerLost extends IsonnxError {
  constructor(cause?: unknown) {
    super('INTERNAL', 'a worker has stopped', { cause });
  }
}

/** Carries out one order at a time. */
export class Remote {
  private readonly channel: Channel | undefined;
  private pending: { resolve(result: never): void; reject(error: Error): void } | undefined;
  private lost: WorkerLost | undefined;

  constructor(
    startWorker: StartWorker,
    private readonly onPlea?: (plea: Plea) => void,
  ) {
    try {
      this.channel = startWorker(
        (answer) => this.receive(answer),
        (error) => this.terminate(error),
      );
    } catch (error) {
      this.terminate(error);
    }
  }

  get isLost(): boolean {
    return this.lost !== undefined;
  }

  ask<Result>(order: Order, transfer: ArrayBuffer[] = []): Promise<Result> {
    return new Promise<Result>((resolve, reject) => {
      if (this.lost) throw this.lost;
      this.pending = { resolve, reject };
      this.channel?.post(order, transfer);
    });
  }

  /** Keeps the process alive until `work` settles. */
  async awaited<Result>(work: Promise<Result>): Promise<Result> {
    this.channel?.keepAlive(true);
    try {
      return await work;
    } finally {
      this.channel?.keepAlive(false);
    }
  }

  terminate(cause?: unknown): void {
    this.lost ??= new WorkerLost(cause);
    this.channel?.terminate();
    this.pending?.reject(this.lost);
  }

  private receive(answer: Answer): void {
    if (answer.kind === 'spawn' || answer.kind === 'read') return this.onPlea?.(answer);
    if (answer.kind === 'result') this.pending?.resolve(answer.result as never);
    else this.pending?.reject(new IsonnxError(answer.code, answer.detail));
    this.pending = undefined;
  }
}
