// `npm run test:large`: fetches and exports the large models, then tests them on both targets.
// Arguments go to Jest.
import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';
import { ensureEnvironment } from '../../../tools/lib/environments.mjs';
import { makePackage } from '../../../tools/lib/package.mjs';
import { main, run } from '../../../tools/lib/process.mjs';

await main(async () => {
  await makePackage();
  await ensureEnvironment('exporters');
  run(join(root, 'tests/data/prepare.sh'), ['large', 'decoders']);
  const options = ['--testMatch=**/*.large.mjs', '--testTimeout=1800000', '--runInBand'];
  run('npm', ['run', '--silent', 'jest', '--', ...options, ...process.argv.slice(2)], {
    cwd: root,
  });
});
