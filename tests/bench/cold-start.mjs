// Times a new process or page from its import of the runtime to the first result of PaddleOCR's
// classifier, on one thread. Prints the minima of interleaved rounds.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { root } from '../../tools/lib/cache.mjs';
import { ensurePackages } from '../../tools/lib/npm.mjs';
import { launch, serve } from '../js/hosts/browser.mjs';
import { casePath } from '../support/cases.mjs';

const ROUNDS = 7;
const peers = join(root, 'tests/bench/peers');
const modelFolder = casePath('real/ocr-classifier');

async function firstResult(runtime, model) {
  const began = performance.now();
  const { InferenceSession, Tensor, env } = await import(runtime);
  env.wasm.numThreads = 1;
  const session = await InferenceSession.create(model);
  await session.run({ x: new Tensor(new Float32Array(3 * 48 * 192), [1, 3, 48, 192]) });
  return performance.now() - began;
}

const callOf = (...args) => `(${firstResult})(...${JSON.stringify(args)})`;

function inNode(runtime, cwd) {
  const script = `console.log('%d', await ${callOf(runtime, join(modelFolder, 'model.onnx'))})`;
  const options = { cwd, env: { ...process.env, ORT_DISABLE_TELEMETRY: '1' } };
  return Number(execFileSync(process.execPath, ['--input-type=module', '-e', script], options));
}

async function race(host, ours, theirs) {
  const best = [Infinity, Infinity];
  for (let round = 0; round < ROUNDS; round++) {
    best[0] = Math.min(best[0], await ours());
    best[1] = Math.min(best[1], await theirs());
  }
  const [mine, peer] = best.map(Math.round);
  console.log(
    `${host}: isonnx ${mine} ms, onnxruntime-web ${peer} ms, ratio ${(mine / peer).toFixed(2)}`,
  );
}

await ensurePackages('tests/bench/peers');
await ensurePackages('tests/js/hosts');
await race(
  `Node ${process.versions.node}`,
  () => inNode('isonnx/wasm', root),
  () => inNode('onnxruntime-web', peers),
);

const browser = await launch('chromium');
const site = await serve({
  '/ours/': join(root, 'dist'),
  '/theirs/': join(peers, 'node_modules/onnxruntime-web/dist'),
  '/': modelFolder,
});

async function inPage(runtime) {
  const emptyCaches = await browser.createBrowserContext();
  const page = await emptyCaches.newPage();
  await page.goto(site.url);
  return page.evaluate(callOf(runtime, '/model.onnx')).finally(() => emptyCaches.close());
}

try {
  await race(
    'Chromium',
    () => inPage('/ours/web.mjs'),
    () => inPage('/theirs/ort.wasm.min.mjs'),
  );
} finally {
  site.close();
  await browser.close();
}
