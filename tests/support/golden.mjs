// The committed fingerprints: a line for each case, with a word for each data set.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root } from '../../tools/lib/cache.mjs';

/** The other suites are made with arithmetic that may differ between machines. */
export const GOLDEN_SUITES = ['backend', 'light', 'reported', 'kernels', 'real', 'large'];
export const GOLDEN_DIGITS = 16;

const pathOf = (suite) => join(root, 'tests/golden', `${suite}.txt`);

/** A Map from 'suite/case' to fingerprints. */
export function readGolden(suite) {
  const text = existsSync(pathOf(suite)) ? readFileSync(pathOf(suite), 'utf8') : '';
  const rows = text.split('\n').filter(Boolean);
  return new Map(
    rows.map((row) => row.split(' ')).map(([name, ...rest]) => [`${suite}/${name}`, rest]),
  );
}

export function writeGolden(suite, table) {
  const rows = [...table].map(([name, words]) => `${name.split('/')[1]} ${words.join(' ')}\n`);
  mkdirSync(dirname(pathOf(suite)), { recursive: true });
  writeFileSync(pathOf(suite), rows.sort().join(''));
}
