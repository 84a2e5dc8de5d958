// Each export is a scenario that behaviour.test.mjs runs in a page of its own.
import { InferenceSession, Tensor, runtimeInfo } from '/dist/web.mjs';

const floats = (...values) => ({ x: new Tensor('float32', values) });
const steps = (count) => ({ steps: new Tensor('int64', [count], []) });
const delay = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

export async function double() {
  const session = await InferenceSession.create('/data/twice.onnx');
  const { y } = await session.run(floats(21));
  return { result: y.data[0], threads: (await runtimeInfo()).threads };
}

export async function abortEndlessRun() {
  const session = await InferenceSession.create('/data/count.onnx');
  const controller = new AbortController();
  const endless = session.run(steps(2 ** 52), { signal: controller.signal });
  await delay(100);
  controller.abort();
  const code = await endless.catch((error) => error.code);
  return [code, (await session.run(steps(3))).total.data[0]];
}

/** Never returns unless runs come to finish without a turn of the event loop. */
export async function shortRunsStayOnThePage() {
  const session = await InferenceSession.create('/data/twice.onnx');
  for (;;) {
    let result;
    const running = session.run(floats(2)).then(({ y }) => (result = y.data[0]));
    for (let tick = 0; tick < 100; tick++) await null;
    if (result) return result;
    await running;
  }
}

export async function externalData() {
  const data = Float32Array.of(99, 10, 20).buffer;
  const create = (options) => InferenceSession.create('/data/external.onnx', options);
  const session = await create({ externalData: [{ path: 'weights.bin', data }] });
  const { y } = await session.run(floats(1, 2));
  return [[...y.data], await create().catch((error) => error.code)];
}

export function inWorker() {
  const worker = new Worker('/worker.mjs', { type: 'module' });
  worker.postMessage('run');
  return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
}

export async function inServiceWorker() {
  await navigator.serviceWorker.register('/worker.mjs', { type: 'module' });
  (await navigator.serviceWorker.ready).active.postMessage('run');
  return new Promise(
    (resolve) => (navigator.serviceWorker.onmessage = ({ data }) => resolve(data)),
  );
}
