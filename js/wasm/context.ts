// The C API over a module's memory.
import { type IsonnxError, wrapError } from '../base/errors.js';
import { type Context, type ReadData, outOfMemory } from '../engine/context.js';
import type { Message } from '../wire/message.js';
import type { Instance } from './instance.js';

/** Makes the call on another thread, and gives the reply's address. Undefined if there is none. */
export type CallElsewhere = (
  context: number,
  request: number,
  read?: ReadData,
) => Promise<number | undefined>;

const alignment = 64;
const aligned = (size: number): number => Math.ceil(size / alignment) * alignment;

/** The first thread's instance. After a trap, nothing in its memory can be trusted. */
export class Runtime {
  trap: IsonnxError | undefined;

  constructor(
    readonly instance: Instance,
    readonly callElsewhere?: CallElsewhere,
  ) {}

  crash(cause: unknown): IsonnxError {
    const place = 'the WebAssembly module has stopped, and its models must be loaded again';
    return (this.trap ??= wrapError('INTERNAL', place, cause));
  }

  /** Lays out an isonnx_message, its table of buffers and their bytes in one allocation. */
  store(message: Message): number {
    if (this.trap) throw this.trap;
    const { heap, exports } = this.instance;
    const tableSize = aligned(8 + 8 * message.length);
    const size = message.reduce((sum, buffer) => sum + aligned(buffer.length), tableSize);
    const address = size < 2 ** 32 ? exports.aligned_alloc(alignment, size) >>> 0 : 0;
    if (address === 0) throw outOfMemory();
    heap.setWord(address, address + 8);
    heap.setWord(address + 4, message.length);
    let next = address + tableSize;
    message.forEach((buffer, index) => {
      heap.setWord(address + 8 + 8 * index, next);
      heap.setWord(address + 12 + 8 * index, buffer.length);
      if (buffer.length > 0) heap.bytes(next, buffer.length).set(buffer);
      next += aligned(buffer.length);
    });
    return address;
  }

  /** Copies the reply out, or only its outline if nobody wants it, and frees both messages. */
  finish(request: number, reply: number, isWanted = true): Message {
    const { heap, exports } = this.instance;
    exports.free(request);
    if (reply === 0) throw outOfMemory();
    try {
      const buffers = [];
      const table = heap.word(reply);
      const count = isWanted ? heap.word(reply + 4) : 1;
      for (let entry = table; entry < table + 8 * count; entry += 8) {
        // slice() would first fill the copy with zeros.
        buffers.push(new Uint8Array(heap.bytes(heap.word(entry), heap.word(entry + 4))));
      }
      return buffers;
    } catch (error) {
      throw wrapError('OUT_OF_MEMORY', 'cannot copy the result', error);
    } finally {
      exports.isonnx_reply_free(reply);
    }
  }
}

export class WasmContext implements Context {
  private readonly address: number;
  private isAborted = false;

  constructor(
    private readonly runtime: Runtime,
    shared?: WasmContext,
  ) {
    if (runtime.trap) throw runtime.trap;
    const { exports } = runtime.instance;
    this.address = shared
      ? exports.isonnx_context_share(shared.address)
      : exports.isonnx_context_new();
    if (this.address === 0) throw outOfMemory();
  }

  share(): Context {
    return new WasmContext(this.runtime, this);
  }

  call(message: Message, read?: ReadData): Message {
    const request = this.runtime.store(message);
    return this.runtime.finish(request, this.callHere(request, read));
  }

  async callInBackground(message: Message, read?: ReadData): Promise<Message> {
    const { runtime } = this;
    const request = runtime.store(message);
    const reply = await runtime.callElsewhere?.(this.address, request, read);
    return runtime.finish(request, reply ?? this.callHere(request, read), !this.isAborted);
  }

  setAborted(aborted: boolean): void {
    this.isAborted = aborted;
    this.runtime.instance.exports.isonnx_set_aborted(this.address, Number(aborted));
  }

  free(): void {
    if (!this.runtime.trap) this.runtime.instance.exports.isonnx_context_free(this.address);
  }

  private callHere(request: number, read?: ReadData): number {
    const { instance } = this.runtime;
    instance.read = read;
    try {
      return instance.exports.isonnx_call_with_reader(this.address, request);
    } catch (error) {
      throw this.runtime.crash(error);
    } finally {
      instance.read = undefined;
    }
  }
}
