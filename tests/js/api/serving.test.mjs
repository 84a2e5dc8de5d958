// What a server relies on: runs side by side, seeds, receipts, aborts, and errors with codes.
import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Tensor } from 'isonnx';
import { COUNT, EXTERNAL, scratchFolder, writeModels } from '../fixtures.mjs';
import { expectError, floats, targets } from './support.mjs';

const folder = scratchFolder();
const models = writeModels(
  {
    count: COUNT,
    external: EXTERNAL,
    // The work depends on the input's value, and grows with its fourth power.
    pool: `(int64[4] size) => (float[] y) {
      a = ConstantOfShape (size)
      b = AveragePool <kernel_shape = [1001, 1001], pads = [500, 500, 500, 500]> (a)
      noise = RandomUniform <shape = [1]> ()
      most = ReduceMax (b)
      y = Add (most, noise) }`,
    large: `(int64[1] size) => (float[] y) {
      a = ConstantOfShape (size) b = Softmax (a) c = Add (a, b) y = ReduceMax (c) }`,
    maps: `(int64[2] size) => (seq(map(int64, float)) y) { a = ConstantOfShape (size)
      y = ai.onnx.ml.ZipMap <classlabels_int64s = [${[...Array(1000).keys()]}]> (a) }`,
  },
  folder,
);
const steps = (count) => ({ steps: new Tensor('int64', [count], []) });
const square = (side) => ({ size: new Tensor('int64', [1, 1, side, side]) });
const FOREVER = 2 ** 52;
const drawOf = ({ y }) => y.data[0];

function runScript(target, scenario) {
  const script = fileURLToPath(new URL('./scenarios.mjs', import.meta.url));
  const args = ['--expose-gc', script, target, scenario, folder];
  return spawnSync(process.execPath, args, {
    timeout: 120000,
    killSignal: 'SIGKILL',
    encoding: 'utf8',
  });
}

describe.each(targets)('%s', (target, isonnx) => {
  const { create } = isonnx.InferenceSession;

  test('endless runs hold up neither their own model, nor another, nor a file', async () => {
    const sessions = await Promise.all([1, 2, 3].map(() => create(models.count)));
    const stop = new AbortController();
    const endless = [0, 0, 0, 0, 1, 1].map((index) =>
      expectError(sessions[index].run(steps(FOREVER), { signal: stop.signal }), 'ABORTED'),
    );
    for (const session of sessions) expect((await session.run(steps(3))).total.data[0]).toBe(3);
    expect((await readFile(models.count)).length).toBeGreaterThan(0);
    stop.abort();
    await Promise.all([...endless, ...sessions.map((session) => session.release())]);
  });

  test('a long node is aborted although the runs before it were short', async () => {
    const session = await create(models.pool);
    for (let run = 0; run < 20; run++) await session.run(square(1));
    await expectError(session.run(square(2000), { signal: AbortSignal.timeout(30) }), 'ABORTED');
    await session.release();
  });

  test('the n-th call draws the n-th numbers, in whatever order and place they run', async () => {
    const [inTurn, atOnce] = [
      await create(models.pool, { runOn: 'caller' }),
      await create(models.pool),
    ];
    const expected = [];
    for (let run = 0; run < 40; run++) expected.push(drawOf(await inTurn.run(square(1))));
    const drawn = [];
    for (let run = 0; run < 10; run++) drawn.push(drawOf(await atOnce.run(square(1))));
    await expectError(atOnce.run({ ...square(1), other: floats([1]) }), 'INVALID_INPUT');
    await atOnce.run(square(1), { seed: 1 });
    // The first looks short, gives up, and starts again in the background.
    const sides = Array.from({ length: 30 }, (_, index) => (index % 7 === 0 ? 100 : 1));
    drawn.push(...(await Promise.all(sides.map((side) => atOnce.run(square(side))))).map(drawOf));
    expect(drawn).toEqual(expected);
    expect(new Set(drawn).size).toBe(40);
  });

  test('a run with a seed is the first run of a session with that seed', async () => {
    const session = await create(models.pool);
    for (const seed of [7, 2n ** 64n - 1n, 0, 7]) {
      const first = await (await create(models.pool, { seed })).run(square(1));
      await session.run(square(1));
      expect(drawOf(await session.run(square(1), { seed }))).toBe(drawOf(first));
    }
    await expectError(session.run(square(1), { seed: -1 }), 'INVALID_ARGUMENT', 'seed');
  });

  test('a session makes and checks receipts when its files are gone', async () => {
    const [path, data] = [join(folder, `${target}.onnx`), join(folder, 'weights.bin')];
    writeFileSync(path, readFileSync(models.external));
    writeFileSync(data, Float32Array.of(0, 3, 4));
    const inputs = { x: floats([1, 2]) };
    const expected = await isonnx.runWithReceipt(path, inputs, { seed: 9 });
    const session = await create(path, { receipts: true, signal: new AbortController().signal });
    const without = await create(path);
    [path, data].forEach((file) => rmSync(file));
    const { outputs, receipt } = await isonnx.runWithReceipt(session, inputs, { seed: 9 });
    expect(receipt).toEqual(expected.receipt);
    expect([receipt.seed, ...outputs.y.data]).toEqual(['9', 4, 6]);
    expect(await isonnx.verifyReceipt(session, receipt, { inputs, outputs })).toEqual([]);
    const other = { inputs: { x: floats([1, 3]) } };
    expect(await isonnx.verifyReceipt(session, receipt, other)).toMatchObject([{ part: 'input' }]);
    await expectError(isonnx.runWithReceipt(without, inputs), 'INVALID_ARGUMENT', 'receipts');
    await session.release();
    await expectError(isonnx.verifyReceipt(session, receipt), 'INVALID_ARGUMENT', 'released');
  });

  test("a session's receipt records the run's seed, and can be aborted", async () => {
    const session = await create(models.pool, { receipts: true, seed: 4 });
    await session.run(square(1));
    for (const seed of [undefined, 11]) {
      const { receipt } = await isonnx.runWithReceipt(session, square(2), { seed });
      expect(receipt.seed).toBe(String(seed ?? 4));
      expect(await isonnx.verifyReceipt(models.pool, receipt, { inputs: square(2) })).toEqual([]);
    }
    const signal = AbortSignal.timeout(30);
    await expectError(isonnx.runWithReceipt(session, square(2000), { signal }), 'ABORTED');
    await session.release();
  });

  test('a load that is aborted reads no further', async () => {
    const stop = new AbortController();
    const data = new Uint8Array(12);
    const options = { externalData: [{ path: 'weights.bin', data }], signal: stop.signal };
    const loading = create(readFileSync(models.external), options);
    // By now the load has begun, and cannot have ended without this thread.
    for (let tick = 0; tick < 100; tick++) await null;
    stop.abort();
    await expectError(loading, 'ABORTED');
    await delay(20);
    const session = await create(readFileSync(models.external), {
      ...options,
      signal: AbortSignal.timeout(60000),
    });
    expect([...(await session.run({ x: floats([1, 2]) })).y.data]).toEqual([1, 2]);
  });

  test("results that would fill JavaScript's heap are refused", async () => {
    const session = await create(models.maps);
    await expectError(session.run({ size: new Tensor('int64', [35000, 1000]) }), 'OUT_OF_MEMORY');
  });

  test('whatever is wrong with the arguments, the error has a code', async () => {
    const session = await create(models.count, { receipts: true });
    const revoked = Proxy.revocable({}, {});
    revoked.revoke();
    const throwing = new Proxy({}, { get: () => null.x, ownKeys: () => null.x });
    const junk = [
      undefined,
      null,
      NaN,
      -1,
      5n,
      Symbol(),
      'x',
      {},
      [],
      [null],
      () => {},
      Object.create(null),
      revoked.proxy,
      throwing,
      { steps: null },
      { steps: { dims: null } },
    ];
    const tensor = floats([1]);
    const { InferenceSession, IsonnxError, ...functions } = isonnx;
    const calls = [
      ...Object.entries(functions)
        .filter(([name]) => !['default', 'env'].includes(name))
        .map(([name, call]) => [name, name === 'Tensor' ? (...args) => new call(...args) : call]),
      ...['toImageData', 'toDataURL', 'reshape'].map((name) => [name, tensor[name].bind(tensor)]),
      ['fromImage', Tensor.fromImage],
      ['create', create],
      ['new', (...args) => new InferenceSession(...args)],
      ['run', session.run.bind(session)],
      ['detached run', (self, ...args) => session.run.apply(self, args)],
    ];
    const uncoded = new Set();
    for (const [name, call] of calls) {
      for (const first of [...junk, session, models.count, steps(1), 'float32']) {
        for (const second of junk) {
          try {
            await call(first, second, second);
          } catch (error) {
            if (!(error instanceof IsonnxError)) uncoded.add(`${name}: ${error}`);
          }
        }
      }
    }
    expect([...uncoded]).toEqual([]);
  });

  test.each([
    ['exit', 7],
    ['throw', 1],
    ['terminate', 0],
  ])('a pending run does not hold up the end of a process or worker (%s)', (scenario, status) => {
    expect(runScript(target, scenario)).toMatchObject({ status, signal: null });
  });

  const ofTarget = target === 'wasm' ? ['crowd', 'retire'] : ['idle'];
  test.each(['one signal', 'bomb', 'pinned', ...ofTarget])('%s', (scenario) => {
    expect(runScript(target, scenario)).toMatchObject({ status: 0, stdout: 'ok\n', stderr: '' });
  });
});
