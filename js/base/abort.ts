import { IsonnxError } from './errors.js';

export function abortError(reason?: unknown): IsonnxError {
  return new IsonnxError('ABORTED', 'the call was aborted', { cause: reason });
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal.reason);
}

/** Calls `listener` if the signal is aborted before `work` settles. It never settles earlier. */
export async function watchAbort<T>(
  work: Promise<T>,
  signal: AbortSignal | undefined,
  listener: () => void,
): Promise<T> {
  // The signal is the caller's object. Whatever it does, the work's memory must outlive the work.
  let isSettled = false;
  const notify = (): void => {
    if (!isSettled) listener();
  };
  try {
    if (signal?.aborted) notify();
    signal?.addEventListener('abort', notify);
    return await work;
  } catch (error) {
    await work;
    throw error;
  } finally {
    isSettled = true;
    signal?.removeEventListener('abort', notify);
  }
}

/** Rejects as soon as the signal is aborted, without waiting for `work` to stop. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    watchAbort(work, signal, () => reject(abortError(signal.reason))).then(resolve, reject);
  });
}
