import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';

const pages = [
  'README.md',
  ...readdirSync(join(root, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

/** The manual's code blocks in one language, as [page, code]. */
export function blocksIn(language) {
  const block = new RegExp(`^( *)\`\`\`${language}\n([^]*?)^ *\`\`\`$`, 'gm');
  return pages.flatMap((page) =>
    [...readFileSync(join(root, page), 'utf8').matchAll(block)].map(([, indent, code]) => [
      page,
      code.replace(new RegExp(`^${indent}`, 'gm'), ''),
    ]),
  );
}
