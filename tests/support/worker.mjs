import { fileURLToPath } from 'node:url';
import { Worker } from 'jest-worker';

/**
 * Runs a module in a process of its own, and returns an object that calls its `methods` there.
 * The module's `setup` gets `setupArgs` first. A crash fails only the call that caused it.
 */
export function startWorker(url, methods, { setupArgs, execArgv = [] }) {
  const worker = new Worker(fileURLToPath(url), {
    exposedMethods: methods,
    forkOptions: { execArgv },
    maxRetries: 0,
    numWorkers: 1,
    setupArgs,
  });
  worker.getStdout().pipe(process.stdout);
  worker.getStderr().pipe(process.stderr);
  return worker;
}

/** Starts target.mjs for 'wasm' or 'native', with these flags for Node. */
export function startTarget(target, execArgv) {
  const url = new URL('target.mjs', import.meta.url);
  return startWorker(url, ['check', 'outputs'], { setupArgs: [target], execArgv });
}
