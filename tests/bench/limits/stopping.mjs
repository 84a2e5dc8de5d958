// Usage: stopping.mjs [native|wasm] [pattern]
// Aborts each long node at several moments, and prints the longest time until its work had stopped
// and its memory was free. Then does the same for loading.
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { casePath } from '../../support/cases.mjs';
import { longNodes } from './long-nodes.mjs';
import { modelBytes } from './models.mjs';

const [target = 'native', pattern = ''] = process.argv.slice(2);
const { InferenceSession, randomInputs } = await import(`isonnx/${target}`);
const MOMENTS = [0.1, 0.3, 0.5, 0.7];
const LONGEST = 1500;

async function timed(work) {
  const began = performance.now();
  await work;
  return performance.now() - began;
}
const ignoreAbort = (error) => (error.code === 'ABORTED' ? undefined : Promise.reject(error));

async function stopRun(model, feeds, after) {
  const session = await InferenceSession.create(model);
  const controller = new AbortController();
  const running = session.run(feeds, { signal: controller.signal }).catch(ignoreAbort);
  const whole = await timed(Promise.race([running, delay(after)]));
  controller.abort();
  // The promise rejects at once, but a release waits for the work.
  return { whole, wait: await timed(session.release()) };
}

/** Nothing waits for an aborted load, so this watches the processor's time. */
async function stopLoad(model, after) {
  const controller = new AbortController();
  const loading = InferenceSession.create(model, { signal: controller.signal, receipts: true });
  const whole = await timed(Promise.race([loading, delay(after)]));
  controller.abort();
  const before = process.cpuUsage();
  const session = await loading.catch(ignoreAbort);
  await delay(300);
  const { user, system } = process.cpuUsage(before);
  await session?.release();
  return { whole, wait: (user + system) / 1000 };
}

const worst = [];
async function report(name, stop) {
  const { whole } = await stop(LONGEST);
  let longest = 0;
  for (const moment of MOMENTS) longest = Math.max(longest, (await stop(whole * moment)).wait);
  worst.push(longest);
  console.log(
    `${name.padEnd(32)}${whole.toFixed(0).padStart(6)} ms, stops in ${longest.toFixed(0)} ms`,
  );
}

const isChosen = (name) => new RegExp(pattern).test(name);
const graphs = Object.fromEntries(Object.entries(longNodes).filter(([name]) => isChosen(name)));
for (const [name, model] of Object.entries(modelBytes(graphs))) {
  const probe = await InferenceSession.create(model);
  const feeds = await randomInputs(probe);
  await probe.release();
  await report(name, (after) => stopRun(model, feeds, after));
}
const chain = Array.from({ length: 100000 }, (_, i) => `v${i + 1} = Softmax (v${i})`).join(' ');
const loads = {
  'load minilm': () => casePath('real/minilm/model.onnx'),
  'load minilm-q8': () => casePath('real/minilm-q8/model.onnx'),
  'load resnet50, as bytes': () => readFileSync(casePath('real/resnet50/model.onnx')),
  'load 100,000 nodes': () =>
    modelBytes({ g: `(float[2] v0) => (float[2] v100000) { ${chain} }` }).g,
};
for (const [name, find] of Object.entries(loads)) {
  const model = isChosen(name) && find();
  if (model) await report(name, (after) => stopLoad(model, after));
}
worst.sort((a, b) => a - b);
const over = worst.filter((wait) => wait > 50).length;
const [median, most] = [worst[worst.length >> 1], worst.at(-1)].map((wait) => wait.toFixed(0));
console.log(
  `${target}: median ${median} ms, longest ${most} ms, ${over} of ${worst.length} over 50 ms`,
);
