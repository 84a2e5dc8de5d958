// `npm run test:cuda`: compiles the provider, checks its PTX, and runs its tests on the emulation.
// The same tests then run on the GPU, or are skipped if there is none.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';
import { build } from '../../../tools/lib/cmake.mjs';
import { makePackage } from '../../../tools/lib/package.mjs';
import { main, run, runSteps } from '../../../tools/lib/process.mjs';
import { checkLibrary } from './ptx.mjs';

await main(async () => {
  const folder = await build('cuda', ['test_cuda', 'gpu_check', 'gpu_bench']);
  run(join(root, 'tests/data/prepare.sh'), []);
  const sources = readdirSync(join(root, 'native/cuda/gpu')).filter((name) => name.endsWith('.cu'));
  const test = (/** @type {string} */ program) =>
    run(join(folder, program), ['--gtest_brief=1'], { cwd: root });
  await runSteps({
    PTX: () => checkLibrary(join(folder, 'libisonnx_cuda.so'), sources.length),
    emulation: () => test('emulated/test_cuda'),
    'the library, and a GPU if there is one': () => test('gpu_check'),
    async addon() {
      await makePackage(['cuda'], true);
      run(process.execPath, [join(root, 'tests/native/cuda/addon.mjs')]);
    },
  });
});
