import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';
import { COUNT, DOUBLE, EXTERNAL, scratchFolder, writeModels } from '../fixtures.mjs';
import { expectError, floats, targets } from './support.mjs';

const folder = scratchFolder();
const models = writeModels(
  {
    twice: DOUBLE,
    count: COUNT,
    external: EXTERNAL,
    pair: '(int64[b, t] ids, float16[b, t, 2] x) => (int64[b, t] y) { y = Neg (ids) }',
    words: `(map(int64, double) counts) => (double[1, 2] y) {
      y = ai.onnx.ml.DictVectorizer <int64_vocabulary = [7, 9]> (counts) }`,
  },
  folder,
);
const digits = join(root, 'examples/digits/model.onnx');
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const placesOf = (differences) => differences.map(({ part, name }) => `${part} ${name}`);

describe.each(targets)('%s', (_, isonnx) => {
  const { InferenceSession, fingerprint, randomInputs, runWithReceipt, verifyReceipt } = isonnx;

  test('a stored receipt of format 1 holds, and a run gives its hashes today', async () => {
    const stored = readFileSync(join(root, 'tests/golden/receipt-1.json'), 'utf8');
    expect(await verifyReceipt(digits, stored)).toEqual([]);
    const inputs = await randomInputs(await InferenceSession.create(digits), {
      shapes: { image: [3, 8, 8] },
      seed: 7,
    });
    const { receipt, outputs } = await runWithReceipt(digits, inputs, {
      seed: 7,
      hashValues: true,
    });
    expect(receipt).toEqual({ ...JSON.parse(stored), numerics: { version: 2, profile: 'fused' } });
    expect(receipt.model.sha256).toBe(sha256(readFileSync(digits)));
    expect(receipt.inputs.image.sha256).toBe(await fingerprint(inputs));
    expect(receipt.fingerprint).toBe(await fingerprint(outputs));
  });

  test('a receipt does not hold once its values are thinned, padded or relabelled', async () => {
    const stored = JSON.parse(readFileSync(join(root, 'tests/golden/receipt-1.json'), 'utf8'));
    const { values } = stored;
    const check = async (list) =>
      placesOf(await verifyReceipt(digits, { ...stored, values: list }));
    for (const [index, value] of values.entries()) {
      const named = [`value ${value.name}`];
      expect(await check(values.toSpliced(index, 1))).toEqual(named);
      expect(await check(values.slice(0, index))).toEqual(named);
      expect(await check([...values, value])).toEqual(named);
      expect(await check(values.with(index, { ...value, opType: 'Abs' }))).toEqual(named);
    }
  });

  test.each(['auto', 'caller'])('external data is hashed, with runOn %s', async (runOn) => {
    const weights = new Float32Array([0, 10, 20]);
    writeFileSync(join(folder, 'weights.bin'), weights);
    const inputs = { x: floats([1, 2]) };
    const { receipt, outputs } = await runWithReceipt(models.external, inputs, { runOn });
    expect([...outputs.y.data]).toEqual([11, 22]);
    expect(receipt.model.externalData).toEqual({
      'weights.bin': { bytes: 12, sha256: sha256(weights) },
    });

    const model = readFileSync(models.external);
    const options = { inputs, externalData: [{ path: 'weights.bin', data: weights }], runOn };
    expect(await verifyReceipt(model, receipt, options)).toEqual([]);
    new Uint8Array(weights.buffer)[4] ^= 1;
    expect(placesOf(await verifyReceipt(model, receipt, options))).toEqual([
      'external data weights.bin',
    ]);
  });

  test('a receipt holds no input data, and names what differs', async () => {
    const inputs = { x: floats([123456]) };
    const { receipt } = await runWithReceipt(models.twice, inputs);
    expect(Object.keys(receipt.inputs.x)).toEqual(['sha256', 'shape', 'type']);
    const check = async (options) => placesOf(await verifyReceipt(models.twice, receipt, options));
    expect(await check({ inputs, outputs: { y: floats([246912]) } })).toEqual([]);
    expect(await check({ inputs, outputs: { y: floats([246913]) } })).toEqual(['given output y']);
    expect(await check({ inputs: { x: floats([1]) } })).toEqual(['input x']);
    await expectError(check({}), 'INVALID_INPUT', "'x'", 'only its hash');
    await expectError(verifyReceipt(models.twice, '{}'), 'INVALID_ARGUMENT', 'no receipt');
  });

  test('a map input takes its declared types', async () => {
    const inputs = { counts: new Map([[9, 0.1]]) };
    const { receipt, outputs } = await runWithReceipt(models.words, inputs);
    expect([...outputs.y.data]).toEqual([0, 0.1]);
    expect(await verifyReceipt(models.words, receipt, { inputs })).toEqual([]);
  });

  test('a loop has one hash for each value, and can be aborted', async () => {
    const steps = (count) => ({ steps: new isonnx.Tensor('int64', [count], []) });
    const { receipt } = await runWithReceipt(models.count, steps(500), { hashValues: true });
    expect(receipt.values.map(({ name }) => name)).toEqual(['on', 'next', 'total']);
    const signal = AbortSignal.timeout(200);
    await expectError(runWithReceipt(models.count, steps(2 ** 50), { signal }), 'ABORTED');
  });

  test('random inputs share symbolic sizes, and follow the seed', async () => {
    const session = await InferenceSession.create(models.pair);
    const options = { shapes: { ids: [2, 50] } };
    const { ids, x } = await randomInputs(session, options);
    expect([x.type, x.dims]).toEqual(['float16', [2, 50, 2]]);
    expect(new Set(ids.data)).toEqual(new Set([0n, 1n]));
    expect((await randomInputs(session, options)).ids.data).toEqual(ids.data);
    expect((await randomInputs(session, { ...options, seed: 1 })).ids.data).not.toEqual(ids.data);
    await expectError(
      randomInputs(session, { shapes: { id: [1] } }),
      'INVALID_INPUT',
      "no input 'id'",
    );
  });

  test("in a trace, a loop's event encloses those of its body", async () => {
    let rows;
    const session = await InferenceSession.create(models.count);
    await session.run(
      { steps: new isonnx.Tensor('int64', [3], []) },
      { onProfile: (all) => (rows = all) },
    );
    const events = JSON.parse(isonnx.chromeTrace(rows)).traceEvents;
    const [last, loop] = events.slice(-2);
    expect([last.name, loop.name]).toEqual(['Add', 'Loop']);
    expect(loop.ts + loop.dur + 0.01).toBeGreaterThan(last.ts + last.dur);
    expect(isonnx.profileTable(rows)).toMatch(/^Add +3 /m);
  });
});
