import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Tensor } from 'isonnx';
import { casePath } from '../../support/cases.mjs';
import { COUNT, DOUBLE, writeModels } from '../fixtures.mjs';
import { expectError, floats, targets } from './support.mjs';

const models = writeModels({ twice: DOUBLE, count: COUNT });
const steps = (count) => ({ steps: new Tensor('int64', [count], []) });
const FOREVER = 2 ** 52;

function runScript(name, ...args) {
  const script = fileURLToPath(new URL(name, import.meta.url));
  const output = execFileSync(process.execPath, ['--expose-gc', script, ...args], {
    timeout: 280000,
  });
  return JSON.parse(output);
}

/** Whether the run ends before the event loop has a turn. */
async function staysOnThisThread(run) {
  let isDone = false;
  const running = run().then(() => (isDone = true));
  for (let tick = 0; tick < 100; tick++) await null;
  const result = isDone;
  await running;
  return result;
}

describe.each(targets)('%s', (target, { InferenceSession: { create } }) => {
  test('an endless run blocks neither the event loop nor other models, and can be aborted', async () => {
    const [count, twice] = [await create(models.count), await create(models.twice)];
    for (let warm = 0; warm < 20; warm++) await count.run(steps(1));
    const controller = new AbortController();
    const endless = count.run(steps(FOREVER), { signal: controller.signal });
    const next = count.run(steps(3));
    await delay(20);
    expect((await twice.run({ x: floats([4]) })).y.data[0]).toBe(8);
    controller.abort('enough');
    await expect(endless).rejects.toMatchObject({
      name: 'AbortError',
      code: 'ABORTED',
      cause: 'enough',
    });
    expect((await next).total.data[0]).toBe(3);
  });

  test('a run that has not begun can be aborted', async () => {
    const count = await create(models.count);
    await expectError(count.run(steps(FOREVER), { signal: AbortSignal.abort() }), 'ABORTED');
    const [first, second] = [new AbortController(), new AbortController()];
    const runs = [first, second].map(({ signal }) => count.run(steps(FOREVER), { signal }));
    second.abort();
    await expectError(runs[1], 'ABORTED');
    first.abort();
    await expectError(runs[0], 'ABORTED');
    await count.release();
  });

  test('short runs move to the calling thread, and a much larger one leaves it', async () => {
    const session = await create(models.twice);
    const run = (size) => () => session.run({ x: floats(new Float32Array(size)) });
    expect(await staysOnThisThread(run(1))).toBe(false);
    while (!(await staysOnThisThread(run(1))));
    expect(await staysOnThisThread(run(1 << 20))).toBe(false);
  });

  test('a loop of short runs lets timers fire', async () => {
    const session = await create(models.twice);
    const signal = AbortSignal.timeout(200);
    const loop = async () => {
      for (;;) await session.run({ x: floats([1]) }, { signal });
    };
    await expectError(loop(), 'ABORTED');
  });

  test('a large model loads in the background', async () => {
    const bytes = readFileSync(casePath('real/ocr-recognizer/model.onnx'));
    const source = target === 'wasm' ? bytes : casePath('real/ocr-recognizer/model.onnx');
    expect(await staysOnThisThread(() => create(source))).toBe(false);
  });

  test.each(['auto', 'caller', 'background'])(
    'concurrent runs keep their inputs (%s)',
    async (runOn) => {
      const sessions = await Promise.all(
        Array.from({ length: 6 }, () => create(models.twice, { runOn })),
      );
      const x = floats([0]);
      const runs = Array.from({ length: 60 }, (_, index) => {
        x.data[0] = index;
        return sessions[index % 6].run({ x });
      });
      await Promise.all(sessions.map((session) => session.release()));
      const results = (await Promise.all(runs)).map(({ y }) => y.data[0]);
      expect(results).toEqual(runs.map((_, index) => 2 * index));
    },
  );

  // The script releases nothing at its end, so this also shows that idle models let Node exit.
  test('memory stays flat over 10,000 runs and 1,000 loads', () => {
    const growth = runScript('measure-memory.mjs', target, casePath('real/silero-vad/model.onnx'));
    expect(growth.runs).toBeLessThan(8);
    expect(growth.loads).toBeLessThan(8);
  }, 300000);
});
