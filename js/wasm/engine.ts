import { env } from '../base/env.js';
import { wrapError } from '../base/errors.js';
import type { Engine, Host } from '../engine/engine.js';
import { LocalHost, callAside } from '../engine/local-host.js';
import { Runtime, WasmContext } from './context.js';
import { newMemory } from './heap.js';
import { Instance, type System } from './instance.js';
import { type StartWorker, WorkerLost } from './remote.js';
import { Threads } from './threads.js';
import { type Layout, adapt, hasRelaxedSimd } from './variants.js';
import { WorkerHost, type WorkerSite, callInWorker } from './worker-host.js';

declare const WASM_LAYOUT: Layout;

export interface Platform {
  /** A new copy of isonnx.wasm. */
  binary(): Promise<Uint8Array<ArrayBuffer>>;
  /** Undefined where there are no workers, as in a service worker. */
  readonly startWorker: StartWorker | undefined;
  readonly canShareMemory: boolean;
  /** Whether this is a page's own thread. */
  readonly isPage: boolean;
  readonly cores: number;
  /** Undefined where the host tells nothing more, as in a browser. */
  readonly system?: System;
}

interface Started {
  readonly engine: Engine;
  readonly runtime: Runtime;
}

async function compile(platform: Platform, threads: boolean): Promise<WebAssembly.Module> {
  const binary = await platform.binary();
  adapt(binary, WASM_LAYOUT, { threads, relaxed: hasRelaxedSimd() });
  return WebAssembly.compile(binary);
}

async function start(platform: Platform): Promise<Started> {
  const { startWorker, canShareMemory, isPage, cores } = platform;
  const given = env.wasm.module;
  const hasThreads = !given && canShareMemory && startWorker !== undefined;
  const module = given ?? (await compile(platform, hasThreads));
  const process = { module, memory: newMemory(hasThreads), cores };
  const threads = hasThreads ? new Threads(process, startWorker) : undefined;
  const runtime = threads?.runtime ?? new Runtime(new Instance(process, () => false));
  await runtime.instance.initialize();
  runtime.instance.describeMachine(platform.system);

  /** A page that cannot share memory keeps its own thread free by a worker with its own instance. */
  async function preferWorker<T>(
    inWorker: (site: WorkerSite) => Promise<T>,
    here: () => Promise<T>,
  ): Promise<T> {
    threads?.prepare();
    try {
      if (!threads && isPage && startWorker) return await inWorker({ engine, module, startWorker });
    } catch (error) {
      // A content security policy may forbid workers.
      if (!(error instanceof WorkerLost)) throw error;
    }
    return here();
  }

  const engine: Engine = {
    target: 'wasm',
    hasThreads,
    newContext: () => new WasmContext(runtime),
    open: (request, data, signal) =>
      preferWorker<Host>(
        (site) => WorkerHost.open(site, request, data, signal),
        () => LocalHost.open(engine, request, data, signal),
      ),
    callAside: (request, data, signal) =>
      preferWorker(
        (site) => callInWorker(site, request, data, signal),
        () => callAside(engine, request, data, signal),
      ),
  };
  return { engine, runtime };
}

/** The module starts on first use, and again after it has failed to start or has trapped. */
export function wasmEngine(platform: Platform): () => Promise<Engine> {
  let starting: Promise<Started> | undefined;
  let started: Started | undefined;
  return async () => {
    if (started?.runtime.trap) starting = started = undefined;
    try {
      started = await (starting ??= start(platform));
      return started.engine;
    } catch (error) {
      starting = undefined;
      throw wrapError('UNSUPPORTED', 'cannot start the WebAssembly module', error);
    }
  };
}
