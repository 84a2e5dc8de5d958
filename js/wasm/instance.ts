// One thread's instance of the module, and the imports that Emscripten's C library expects. The
// JavaScript that Emscripten generates needs a file of its own, which not every bundler copies.
import type { ReadData } from '../engine/context.js';
import { decodeText } from '../wire/message.js';
import { Heap } from './heap.js';
import type { Layout } from './variants.js';

export interface Exports {
  isonnx_context_new(): number;
  isonnx_context_share(context: number): number;
  isonnx_context_free(context: number): void;
  isonnx_set_aborted(context: number, aborted: number): void;
  isonnx_call_with_reader(context: number, request: number): number;
  isonnx_reply_free(reply: number): void;
  isonnx_describe_machine(cores: number, memory: number): void;
  aligned_alloc(alignment: number, size: number): number;
  free(address: number): void;
  pthread_create(result: number, attributes: number, routine: number, argument: number): number;
  __wasm_call_ctors(): void;
  __indirect_function_table: WebAssembly.Table;
  _emscripten_thread_init(
    thread: number,
    isMain: number,
    isRuntime: number,
    canBlock: number,
    defaultStackSize: number,
    isProfiled: number,
  ): void;
  _emscripten_tls_init(): void;
  _emscripten_stack_restore(top: number): void;
  emscripten_stack_set_limits(top: number, bottom: number): void;
}

/** What pthread_create has prepared for a worker. */
export interface ThreadStart {
  readonly thread: number;
  readonly routine: number;
  readonly argument: number;
}

export interface Process {
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  readonly cores: number;
}

/** Where the core finds the limits of the machine and of the process's control groups. */
export interface System {
  memory(): number;
  /** Empty if there is no such file. */
  read(path: string): Uint8Array;
}

declare const WASM_LAYOUT: Layout;

const threadStackSize = 2 << 20;

/** Files do not exist here. Any other import that is left out is one that no call should reach. */
function missingImport({ module, name }: WebAssembly.ModuleImportDescriptor): () => number {
  if (name.startsWith('__syscall_')) return () => -WASM_LAYOUT.errno.notImplemented;
  if (module.startsWith('wasi')) return () => WASM_LAYOUT.errno.notImplemented;
  return () => {
    throw new Error(`the module called ${name}`);
  };
}

export class Instance {
  readonly heap: Heap;
  exports!: Exports;
  /** Serves the call in progress. */
  read: ReadData | undefined;
  private system: System | undefined;

  /** `spawn` tells whether it started a worker. */
  constructor(
    private readonly process: Process,
    private readonly spawn: (start: ThreadStart) => boolean,
  ) {
    this.heap = new Heap(process.memory);
  }

  /** Starts the module's first thread, or with `start`, another one. */
  async initialize(start?: ThreadStart): Promise<this> {
    const { exports } = await WebAssembly.instantiate(this.process.module, this.imports());
    this.exports = exports as unknown as Exports;
    if (start) this.enter(start);
    else this.exports.__wasm_call_ctors();
    return this;
  }

  describeMachine(system: System | undefined): void {
    this.system = system;
    if (system) this.exports.isonnx_describe_machine(this.process.cores, system.memory());
  }

  private enter({ thread }: ThreadStart): void {
    const { stackField, stackSizeField } = WASM_LAYOUT.thread;
    const top = this.heap.word(thread + stackField);
    this.exports.emscripten_stack_set_limits(top, top - this.heap.word(thread + stackSizeField));
    this.exports._emscripten_stack_restore(top);
    this.exports._emscripten_thread_init(thread, 0, 0, 1, 0, 0);
    this.exports._emscripten_tls_init();
  }

  private imports(): WebAssembly.Imports {
    const { heap } = this;
    const { module, memory, cores } = this.process;
    const origin = performance.timeOrigin ?? 0;
    const now = (): number => origin + performance.now();
    const ignore = (): number => 0;
    const provided: WebAssembly.ModuleImports = {
      memory,
      read_in_javascript: (
        location: number,
        locationSize: number,
        offset: number,
        to: number,
        size: number,
      ) => {
        const name = decodeText(heap.bytes(location, locationSize).slice());
        return this.read?.(name, offset, heap.bytes(to, size >>> 0)) ?? false;
      },
      read_system_file: (path: number, pathSize: number, to: number, room: number) => {
        const bytes = this.system?.read(decodeText(heap.bytes(path, pathSize).slice())) ?? [];
        if (bytes.length <= room) heap.bytes(to, room).set(bytes);
        return bytes.length;
      },
      emscripten_resize_heap: (size: number) => heap.growTo(size >>> 0),
      emscripten_get_heap_max: () => 2 ** 32 - 65536,
      emscripten_num_logical_cores: () => cores,
      emscripten_get_now: now,
      emscripten_date_now: Date.now,
      clock_time_get: (_clock: number, _precision: bigint, result: number) => {
        const nanoseconds = performance.now() * 1e6;
        heap.setWord(result, nanoseconds % 2 ** 32);
        heap.setWord(result + 4, nanoseconds / 2 ** 32);
        return 0;
      },
      environ_sizes_get: (count: number, size: number) => {
        heap.setWord(count, 0);
        heap.setWord(size, 0);
        return 0;
      },
      environ_get: ignore,
      // A page's thread may not block, so the first thread always spins instead.
      _emscripten_init_main_thread_js: (thread: number) => {
        this.exports._emscripten_thread_init(thread, 1, 1, 0, threadStackSize, 0);
        this.exports._emscripten_tls_init();
      },
      __pthread_create_js: (
        thread: number,
        _settings: number,
        routine: number,
        argument: number,
      ) => (this.spawn({ thread, routine, argument }) ? 0 : WASM_LAYOUT.errno.again),
      _emscripten_thread_mailbox_await: ignore,
      emscripten_check_blocking_allowed: ignore,
    };
    const imports: WebAssembly.Imports = {};
    for (const item of WebAssembly.Module.imports(module)) {
      (imports[item.module] ??= {})[item.name] = provided[item.name] ?? missingImport(item);
    }
    return imports;
  }
}
