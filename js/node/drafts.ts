// Files that are still being written, and must not outlive the process.
import { rmSync } from 'node:fs';

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const drafts = new Set<string>();

function removeAll(): void {
  for (const draft of drafts) rmSync(draft, { force: true });
}

/** Steps aside, so that the signal does what it would have done. */
function onSignal(signal: NodeJS.Signals): void {
  process.off(signal, onSignal);
  if (process.listenerCount(signal) > 0) return;
  removeAll();
  process.kill(process.pid, signal);
}

/** Removes the file at `path` once `work` settles, or if the process ends first. */
export async function withDraft(path: string, work: () => Promise<void>): Promise<void> {
  if (drafts.size === 0) {
    process.on('exit', removeAll);
    for (const signal of signals) process.prependListener(signal, onSignal);
  }
  drafts.add(path);
  try {
    await work();
  } finally {
    drafts.delete(path);
    if (drafts.size === 0) {
      process.off('exit', removeAll);
      for (const signal of signals) process.off(signal, onSignal);
    }
    rmSync(path, { force: true });
  }
}
