/** Calls `action` later, unless the process has nothing else to do. Returns what cancels that. */
export function whileAlive(milliseconds: number, action: () => void): () => void {
  // An audio worklet has no timers, and an engine's shell none that can be cancelled.
  if (typeof clearTimeout !== 'function') return () => undefined;
  const timer = setTimeout(action, milliseconds);
  (timer as { unref?(): void }).unref?.();
  return () => clearTimeout(timer);
}
