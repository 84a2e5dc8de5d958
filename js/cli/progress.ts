import { printable } from '../base/text.js';

/** Names work on stderr once it proves slow: in one passing line on a terminal, else every 10 s. */
export async function withProgress<T>(label: string, work: () => Promise<T>): Promise<T> {
  const { stderr } = process;
  const clearLine = '\r\x1b[K';
  const began = performance.now();
  let isShown = false;
  const show = (): void => {
    const line = `${printable(label)}… ${((performance.now() - began) / 1000).toFixed(0)} s`;
    stderr.write(stderr.isTTY ? clearLine + line : `${line}\n`);
    isShown = true;
  };
  // Some work keeps this thread busy, so a terminal gets the label at once.
  if (stderr.isTTY) show();
  const timer = setInterval(show, stderr.isTTY ? 500 : 10000);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    if (isShown && stderr.isTTY) stderr.write(clearLine);
  }
}
