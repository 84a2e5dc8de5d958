// Usage: node tools/build.mjs <preset> [target...] [-DNAME=value...]
import { build } from './lib/cmake.mjs';
import { main } from './lib/process.mjs';

await main(async () => {
  const [preset = 'native', ...rest] = process.argv.slice(2);
  const definitions = rest.filter((argument) => argument.startsWith('-D'));
  const targets = rest.filter((argument) => !argument.startsWith('-D'));
  await build(preset, targets, definitions);
});
