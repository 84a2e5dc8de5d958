import { parentPort } from 'node:worker_threads';
import { serve } from '../wasm/worker.js';

parentPort?.on(
  'message',
  serve((answer, transfer) => parentPort?.postMessage(answer, transfer)),
);
