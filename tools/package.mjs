// Usage: node tools/package.mjs [native|cuda] [wasm] [--quick]
import { parseArgs } from 'node:util';
import { makePackage } from './lib/package.mjs';
import { main } from './lib/process.mjs';

await main(async () => {
  const options = /** @type {const} */ ({ quick: { type: 'boolean' } });
  const { positionals, values } = parseArgs({ options, allowPositionals: true });
  await makePackage(positionals.length > 0 ? positionals : undefined, values.quick);
});
