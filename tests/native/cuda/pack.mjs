// `npm run pack:gpu-check`: writes build/gpu-check.tar.gz, which needs only Linux and a driver.
// Usage: node tests/native/cuda/pack.mjs [-DNAME=value...]
import { cpSync, existsSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { cache, root } from '../../../tools/lib/cache.mjs';
import { build } from '../../../tools/lib/cmake.mjs';
import { tool } from '../../../tools/lib/environments.mjs';
import { main, run } from '../../../tools/lib/process.mjs';

const sizeLimit = 60e6;
const programs = ['gpu_check', 'gpu_bench', 'libisonnx_cuda.so'];
const cases = [
  ...['backend', 'reported', 'exports', 'light', 'real/sources.sha256'],
  ...['ocr-detector', 'ocr-recognizer', 'ocr-classifier', 'silero-vad'].map(
    (name) => `real/${name}`,
  ),
];

await main(async () => {
  const folder = await build('cuda', ['gpu_check', 'gpu_bench'], process.argv.slice(2));
  if (!cases.every((path) => existsSync(join(cache, 'cases', path)))) {
    run(join(root, 'tests/data/prepare.sh'), []);
  }
  const bundle = join(root, 'build/gpu-check');
  rmSync(bundle, { recursive: true, force: true });
  mkdirSync(bundle);
  for (const name of programs) {
    run(tool('x86_64-conda-linux-gnu-strip'), ['-o', join(bundle, name), join(folder, name)]);
  }
  const copy = (/** @type {string} */ source, /** @type {string} */ target) =>
    cpSync(source, join(bundle, target), { recursive: true, dereference: true });
  for (const path of cases) copy(join(cache, 'cases', path), join('cases', path));
  for (const name of ['check.sh', 'baseline.py']) copy(join(root, 'tests/native/cuda', name), name);
  copy(join(root, 'tests/golden'), 'tests/golden');

  const archive = `${bundle}.tar.gz`;
  run('tar', ['-czf', archive, '-C', join(root, 'build'), 'gpu-check']);
  const { size } = statSync(archive);
  if (size > sizeLimit) throw new Error(`${archive} has ${size} bytes, over ${sizeLimit}`);
  console.log(`${archive}: ${(size / 1e6).toFixed(1)} MB. Unpack it, and run gpu-check/check.sh.`);
});
