import { IsonnxError } from './errors.js';

export function abortError(reason?: unknown): IsonnxError {
  return new IsonnxError('ABORTED', 'the call was aborted', { cause: reason });
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal.reason);
}

/** Calls `listener` if the signal is aborted before `work` settles. */
export async function watchAbort<T>(
  work: Promise<T>,
  signal: AbortSignal | undefined,
  listener: () => void,
): Promise<T> {
  if (signal?.aborted) listener();
  signal?.addEventListener('abort', listener);
  try {
    return await work;
  } finally {
    signal?.removeEventListener('abort', listener);
  }
}

/** Rejects as soon as the signal is aborted, without waiting for `work` to stop. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    watchAbort(work, signal, () => reject(abortError(signal.reason))).then(resolve, reject);
  });
}
