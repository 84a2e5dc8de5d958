import { readFileSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Platform } from '../wasm/engine.js';

function readSystemFile(path: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch {
    return new Uint8Array(); // Most of them do not exist, and none outside Linux.
  }
}

export const nodePlatform: Platform = {
  async binary() {
    // Later versions have relaxed SIMD on, and no such flag.
    if (process.versions.node.startsWith('20.')) {
      const v8 = require('node:v8') as typeof import('node:v8');
      v8.setFlagsFromString('--experimental-wasm-relaxed-simd');
    }
    return readFileSync(join(__dirname, 'isonnx.wasm'));
  },
  startWorker(onMessage, onError) {
    // The program's own flags, such as --import or --input-type, are not meant for this script.
    const worker = new Worker(join(__dirname, 'worker.cjs'), { execArgv: [], name: 'isonnx' });
    worker.on('message', onMessage).on('error', onError).unref();
    return {
      post: (order, transfer) => worker.postMessage(order, transfer),
      keepAlive: (isNeeded) => (isNeeded ? worker.ref() : worker.unref()),
      terminate: () => void worker.terminate(),
    };
  },
  canShareMemory: true,
  isPage: false,
  cores: availableParallelism(),
  // Deno would stop to ask for permission.
  system: process.versions.deno ? undefined : { memory: totalmem, read: readSystemFile },
};
