// What runs in a worker.
import { wrapError } from '../base/errors.js';
import type { ReadData } from '../engine/context.js';
import { ExternalData, type Sliceable } from '../engine/external-data.js';
import { Runtime, WasmContext } from './context.js';
import { newMemory } from './heap.js';
import { Instance } from './instance.js';
import type { Answer, Order, StoredModel } from './remote.js';

declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

type Post = (answer: Answer, transfer: ArrayBuffer[]) => void;

function bytesOfBlob(blob: Blob): Uint8Array {
  return new Uint8Array(new FileReaderSync().readAsArrayBuffer(blob));
}

function dataOf({ files }: StoredModel): ExternalData {
  const sliceable = (blob: Blob): Sliceable => ({
    length: blob.size,
    subarray: (start, end) => bytesOfBlob(blob.slice(start, end)),
  });
  return new ExternalData(new Map(files.map(([name, blob]) => [name, sliceable(blob)])));
}

/** Only the first thread has the files. It gets a turn for other work between parts. */
function readerThrough(post: Post): ReadData {
  const partBytes = 8 << 20;
  const outcome = new Int32Array(new SharedArrayBuffer(4));
  return (location, offset, { byteOffset, length }) => {
    for (let done = 0; done < length; done += partBytes) {
      const part = { address: byteOffset + done, size: Math.min(length - done, partBytes) };
      Atomics.store(outcome, 0, 0);
      post({ kind: 'read', location, offset: offset + done, ...part, outcome }, []);
      while (Atomics.load(outcome, 0) === 0) Atomics.wait(outcome, 0, 0);
      if (Atomics.load(outcome, 0) < 0) return false;
    }
    return true;
  };
}

/** Returns the function that takes the worker's messages. */
export function serve(post: Post): (order: Order) => void {
  let instance: Instance;
  let context: WasmContext;

  async function carryOut(order: Order): Promise<unknown> {
    switch (order.kind) {
      case 'start': {
        // A worker's children may not start while it is busy, so the first thread starts them.
        instance = new Instance(
          order.process,
          (start) => (post({ kind: 'spawn', start }, []), true),
        );
        await instance.initialize(order.start);
        instance.read = readerThrough(post);
        const { routine, argument } = order.start;
        if (routine === 0) return undefined;
        return (
          instance.exports.__indirect_function_table.get(routine) as (argument: number) => number
        )(argument);
      }
      case 'call':
        return instance.exports.isonnx_call_with_reader(order.context, order.request);
      case 'load': {
        const process = { module: order.module, memory: newMemory(false), cores: 1 };
        context = new WasmContext(
          new Runtime(await new Instance(process, () => false).initialize()),
        );
        return dataOf(order.model).call(context, order.model.request.map(bytesOfBlob));
      }
      case 'run':
        return context.call(order.request);
    }
  }

  return (order) => {
    carryOut(order).then(
      (result) => {
        const buffers = Array.isArray(result) ? (result as Uint8Array<ArrayBuffer>[]) : [];
        post(
          { kind: 'result', result },
          buffers.map(({ buffer }) => buffer),
        );
      },
      (error: unknown) => {
        const { code, message } = wrapError('INTERNAL', 'a worker failed', error);
        post({ kind: 'failure', code, detail: message.slice(code.length + 2) }, []);
      },
    );
  };
}
