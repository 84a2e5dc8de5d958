// Usage: node --expose-gc measure-memory.mjs <native|wasm> <Silero VAD's model>
// Prints by how many MiB the process grows, once it is warm, over many runs and over many loads.
import { setTimeout as delay } from 'node:timers/promises';

const { InferenceSession, Tensor } = await import(`isonnx/${process.argv[2]}`);
const options = { intraOpNumThreads: 1 };

async function residentMiB() {
  for (let pass = 0; pass < 3; pass++) await delay(30, globalThis.gc());
  // V8 sizes its own heap by the rate of allocation, so only the part in use counts.
  const { rss, heapTotal, heapUsed } = process.memoryUsage();
  return (rss - heapTotal + heapUsed) / 2 ** 20;
}

async function growthOver(count, action) {
  for (let step = 0; step < count / 2; step++) await action();
  const before = await residentMiB();
  for (let step = 0; step < count; step++) await action();
  return (await residentMiB()) - before;
}

const zeros = (...dims) => new Tensor(new Float32Array(dims.reduce((a, b) => a * b)), dims);
const vad = await InferenceSession.create(process.argv[3], options);
const feeds = {
  input: zeros(1, 576),
  state: zeros(2, 1, 128),
  sr: new Tensor('int64', [16000], []),
};
const runs = await growthOver(10000, () => vad.run(feeds));

const loads = await growthOver(1000, async () => {
  const model = new URL('../../../examples/digits/model.onnx', import.meta.url);
  const digits = await InferenceSession.create(model, options);
  await digits.run({ image: zeros(1, 8, 8) });
  await digits.release();
});
console.log(JSON.stringify({ runs, loads }));
