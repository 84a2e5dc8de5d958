// `npm start`: sets up and builds whatever is missing, then runs the digits example.
import { join } from 'node:path';
import { root } from './lib/cache.mjs';
import { makePackage } from './lib/package.mjs';
import { main, run } from './lib/process.mjs';

await main(async () => {
  await makePackage();
  run(process.execPath, [join(root, 'examples/digits/predict.mjs')]);
  console.log('To try a model in a browser, open examples/playground/index.html.');
});
