// The module and the worker's script are part of this bundle. Bundlers disagree on how to find any
// other file, and a service worker may not import one later.
import type { Platform } from '../wasm/engine.js';
import type { Answer, StartWorker } from '../wasm/remote.js';

/** Gzipped, then in base64. */
declare const WASM_BINARY: string;
declare const WORKER_SCRIPT: string;

function decodeBase64(text: string): Uint8Array<ArrayBuffer> {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  return bytes;
}

let scriptUrl: string | undefined;

const startWorker: StartWorker = (onMessage, onError) => {
  scriptUrl ??= URL.createObjectURL(new Blob([WORKER_SCRIPT], { type: 'text/javascript' }));
  const worker = new Worker(scriptUrl, { name: 'isonnx' });
  worker.onmessage = ({ data }: MessageEvent<Answer>): void => onMessage(data);
  worker.onerror = onError;
  return {
    post: (order, transfer) => worker.postMessage(order, transfer),
    keepAlive: () => undefined,
    terminate: () => worker.terminate(),
  };
};

export const webPlatform: Platform = {
  async binary() {
    const gzipped = new Response(decodeBase64(WASM_BINARY)).body;
    const plain = new Response(gzipped?.pipeThrough(new DecompressionStream('gzip')));
    return new Uint8Array(await plain.arrayBuffer());
  },
  startWorker: typeof Worker === 'function' ? startWorker : undefined,
  canShareMemory: globalThis.crossOriginIsolated === true,
  isPage: typeof document === 'object',
  cores: globalThis.navigator?.hardwareConcurrency ?? 1,
};
