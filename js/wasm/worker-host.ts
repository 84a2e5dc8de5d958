// A page without cross-origin isolation cannot share memory, so there each model gets a worker with
// an instance of its own. A small model whose runs prove short gets a second copy on the page.
import { untilAborted, watchAbort } from '../base/abort.js';
import type { Context } from '../engine/context.js';
import { hasLoops, readDescription } from '../engine/description.js';
import type { Engine, Host } from '../engine/engine.js';
import { ExternalData } from '../engine/external-data.js';
import { LocalHost } from '../engine/local-host.js';
import { type Message, Reader, copyMessage } from '../wire/message.js';
import type { Description } from '../wire/metadata.js';
import { Remote, type StartWorker, type StoredModel } from './remote.js';

const maxCopiedBytes = 16 << 20;
// Nothing can interrupt a busy worker. If an aborted run lasts this much longer, its worker is
// ended, and the next run loads the model anew.
const graceMilliseconds = 1000;

export interface WorkerSite {
  readonly engine: Engine;
  readonly module: WebAssembly.Module;
  readonly startWorker: StartWorker;
}

const toBlob = (bytes: unknown): Blob => new Blob([bytes as Uint8Array<ArrayBuffer>]);
const toBytes = async (blob: Blob): Promise<Uint8Array> => new Uint8Array(await blob.arrayBuffer());

function store(request: Message, data: ExternalData): StoredModel {
  const files = [...data.given].map(([name, bytes]) => [name, toBlob(bytes)] as const);
  return { request: request.map(toBlob), files };
}

/** Makes one call in a worker that ends with it. */
export async function callInWorker(
  { module, startWorker }: WorkerSite,
  request: Message,
  data: ExternalData,
  signal: AbortSignal | undefined,
): Promise<Message> {
  const model = store(request, data);
  const remote = new Remote(startWorker);
  try {
    return await untilAborted(remote.ask<Message>({ kind: 'load', module, model }), signal);
  } finally {
    remote.terminate();
  }
}

export class WorkerHost implements Host {
  readonly hasOneCopy = false;
  description!: Description;
  local: Context | undefined;
  private remote!: Remote;
  private mayCopy = false;
  private isReleased = false;

  private constructor(
    private readonly site: WorkerSite,
    private readonly model: StoredModel,
  ) {}

  static async open(
    site: WorkerSite,
    request: Message,
    data: ExternalData,
    signal?: AbortSignal,
  ): Promise<WorkerHost> {
    const host = new WorkerHost(site, store(request, data));
    await host.load(signal);
    const blobs = [...host.model.request, ...host.model.files.map(([, blob]) => blob)];
    const size = blobs.reduce((sum, blob) => sum + blob.size, 0);
    host.mayCopy = size <= maxCopiedBytes && !hasLoops(host.description);
    return host;
  }

  another(): undefined {
    return undefined;
  }

  async runInBackground(request: Message, signal: AbortSignal | undefined): Promise<Message> {
    const copy = copyMessage(request);
    if (this.remote.isLost) await this.load();
    const { remote } = this;
    const transfer = copy.map(({ buffer }) => buffer);
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      return await watchAbort(
        remote.ask<Message>({ kind: 'run', request: copy }, transfer),
        signal,
        () => {
          timer = setTimeout(() => remote.terminate(), graceMilliseconds);
        },
      );
    } finally {
      clearTimeout(timer);
    }
  }

  wantLocal(): void {
    // Without the copy, runs simply stay in the worker.
    if (this.mayCopy) this.copyToPage().catch(() => undefined);
    this.mayCopy = false;
  }

  release(): void {
    this.isReleased = true;
    this.remote.terminate();
    this.local?.free();
  }

  private async load(signal?: AbortSignal): Promise<void> {
    const { module, startWorker } = this.site;
    this.remote = new Remote(startWorker);
    try {
      const reply = await untilAborted(
        this.remote.ask<Message>({ kind: 'load', module, model: this.model }),
        signal,
      );
      this.description = readDescription(new Reader(reply));
    } catch (error) {
      this.remote.terminate();
      throw error;
    }
  }

  private async copyToPage(): Promise<void> {
    const request = await Promise.all(this.model.request.map(toBytes));
    const files = this.model.files.map(
      async ([name, blob]) => [name, await toBytes(blob)] as const,
    );
    const data = new ExternalData(new Map(await Promise.all(files)));
    const copy = await LocalHost.open(this.site.engine, request, data);
    if (this.isReleased) copy.release();
    else this.local = copy.local;
  }
}
