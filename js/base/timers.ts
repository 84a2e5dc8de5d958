/** Calls `action` later, unless the process has nothing else to do. Returns what cancels that. */
export function whileAlive(milliseconds: number, action: () => void): () => void {
  const timer = setTimeout(action, milliseconds);
  (timer as { unref?(): void }).unref?.();
  return () => clearTimeout(timer);
}
