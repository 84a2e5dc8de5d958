// Usage: node tools/build.mjs <native|wasm|lto|cuda> [target...] [-DNAME=value...]
import { build } from './lib/cmake.mjs';
import { main } from './lib/process.mjs';

await main(async () => {
  const [configuration = 'native', ...rest] = process.argv.slice(2);
  const definitions = rest.filter((argument) => argument.startsWith('-D'));
  const targets = rest.filter((argument) => !argument.startsWith('-D'));
  await build(configuration, targets, definitions);
});
