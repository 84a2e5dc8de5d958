// The folder that all clones share: conda environments, third-party sources and libraries, ccache.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { withLock } from './process.mjs';

export const root = fileURLToPath(new URL('../..', import.meta.url)).replace(/\/$/, '');
export const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'isonnx');

/**
 * @param {string | Uint8Array} data
 * @returns {string}
 */
export function sha256(data) {
  return createHash('sha256').update(data).digest('hex');
}

/**
 * @param {string[]} paths relative to the repository
 * @returns {string} a short digest of those files' contents
 */
export function recipeOf(...paths) {
  return sha256(Buffer.concat(paths.map((path) => readFileSync(join(root, path))))).slice(0, 12);
}

/**
 * Calls `make` unless `folder` was already completed from the same `recipe`.
 * @param {string} folder
 * @param {string} recipe
 * @param {() => void | Promise<void>} make must create the folder
 */
export async function ensure(folder, recipe, make) {
  const stamp = join(folder, '.recipe');
  const isCurrent = () => existsSync(stamp) && readFileSync(stamp, 'utf8') === recipe;
  if (isCurrent()) return;
  await withLock(`${folder}.lock`, async () => {
    if (isCurrent()) return;
    await make();
    writeFileSync(stamp, recipe);
  });
}
