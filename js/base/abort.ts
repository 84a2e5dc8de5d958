import { IsonnxError } from './errors.js';

export function abortError(reason?: unknown): IsonnxError {
  return new IsonnxError('ABORTED', 'the call was aborted', { cause: reason });
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal.reason);
}

interface Audience {
  readonly listeners: Set<() => void>;
  readonly notify: () => void;
}

// One listener for each signal, since Node warns of more than ten.
const audiences = new WeakMap<AbortSignal, Audience>();

function listen(signal: AbortSignal, listener: () => void): void {
  const known = audiences.get(signal);
  if (known) return void known.listeners.add(listener);
  const listeners = new Set([listener]);
  const notify = (): void => listeners.forEach((each) => each());
  audiences.set(signal, { listeners, notify });
  signal.addEventListener('abort', notify);
}

function stopListening(signal: AbortSignal, listener: () => void): void {
  const audience = audiences.get(signal);
  if (!audience?.listeners.delete(listener) || audience.listeners.size > 0) return;
  audiences.delete(signal);
  signal.removeEventListener('abort', audience.notify);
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
    if (signal) listen(signal, notify);
    return await work;
  } catch (error) {
    await work;
    throw error;
  } finally {
    isSettled = true;
    if (signal) stopListening(signal, notify);
  }
}

/** Rejects as soon as the signal is aborted, without waiting for `work` to stop. */
export function untilAborted<T>(
  work: Promise<T>,
  signal: AbortSignal | undefined,
  onAbort?: () => void,
): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const giveUp = (): void => {
      reject(abortError(signal.reason));
      onAbort?.();
    };
    watchAbort(work, signal, giveUp).then(resolve, reject);
  });
}
