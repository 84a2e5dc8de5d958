import { readFileSync } from 'node:fs';
import { Tensor } from 'isonnx';
import { DOUBLE, writeModels } from '../fixtures.mjs';
import { expectError, floats, targets } from './support.mjs';

const models = writeModels({
  twice: DOUBLE,
  unknown: '(float[1] x) => (float[1] y) { t = made.up.First (x) y = made.up.Second (t) }',
  product: '(float[a, b] x, float[c, d] w) => (float[a, d] y) { [query] y = MatMul (x, w) }',
  fill: '(int64[1] shape) => (float[n] y) { t = ConstantOfShape (shape) y = Neg (t) }',
});

describe.each(targets)('%s', (_, { InferenceSession }) => {
  let twice;
  beforeAll(async () => {
    twice = await InferenceSession.create(models.twice);
  });
  afterEach(async () => {
    expect([...(await twice.run({ x: floats([1, 2]) })).y.data]).toEqual([2, 4]);
  });

  test.each(
    [
      ['a missing file', '/no/such.onnx', 'IO_ERROR', '/no/such.onnx'],
      ['no bytes', new Uint8Array(0), 'INVALID_MODEL'],
      ['text', new TextEncoder().encode('<!doctype html>'), 'INVALID_MODEL'],
      ['half a model', readFileSync(models.product).subarray(0, 40), 'INVALID_MODEL'],
      ['unknown operators', models.unknown, 'UNSUPPORTED', 'First', 'Second', 'made.up'],
      ['a path with a null character', `${models.twice}\0.txt`, 'INVALID_ARGUMENT', 'null'],
      ['a number', 7, 'INVALID_ARGUMENT', 'not 7'],
      ['nothing', undefined, 'INVALID_ARGUMENT'],
    ].map(([name, model, ...expected]) => [name, model, expected]),
  )('loading %s', (_, model, expected) => expectError(InferenceSession.create(model), ...expected));

  test.each([
    [{ numerics: 'fast' }, "'fast'"],
    [{ signal: new AbortController() }, 'an AbortSignal, not AbortController'],
    [{ onProgress: 'log' }, 'onProgress must be a function'],
    [{ graphOptimizationLevel: 'most' }, "'most'"],
    [{ intraOpNumThreads: -1 }, 'intraOpNumThreads'],
    [{ seed: 0.5 }, 'seed'],
    [{ instructionSet: 'mmx' }, "'mmx'"],
    [{ disabledPasses: ['no-such-pass'] }, 'no-such-pass'],
    [{ freeDimensionOverrides: { n: 'one' } }, "'one'"],
    [{ externalData: 'weights.bin' }, 'externalData'],
    [{ runOn: 'gpu' }, "'gpu'"],
  ])('the option %p', (options, word) =>
    expectError(InferenceSession.create(models.twice, options), 'INVALID_ARGUMENT', word),
  );

  test.each([
    ['no input', {}, "'x'"],
    ['an unknown input', { x: floats([1]), extra: floats([1]) }, "'extra'"],
    ['the wrong type', { x: new Tensor('int32', [1]) }, 'int32'],
    ['the wrong rank', { x: floats([1, 2, 3, 4], [2, 2]) }, '[2,2]'],
    ['too little data', { x: { type: 'float32', dims: [9], data: new Float32Array(1) } }, '[9]'],
    ['a bare array', { x: Float32Array.of(1) }, 'Float32Array'],
    ['a sequence', { x: [floats([1])] }, "'x'"],
    ['an array of feeds', [floats([1])], 'an object'],
  ])('running with %s', (_, feeds, word) => expectError(twice.run(feeds), 'INVALID_INPUT', word));

  test('an unknown output', () =>
    expectError(twice.run({ x: floats([1]) }, ['z']), 'INVALID_INPUT', "'z'"));

  test.each(['caller', 'background'])('an operator fails on the %s thread', async (runOn) => {
    const session = await InferenceSession.create(models.product, { runOn });
    const [x, w] = [floats([1, 2], [1, 2]), floats([3, 4, 5], [3, 1])];
    await expectError(
      session.run({ x, w }),
      'SHAPE_MISMATCH',
      "MatMul node 'query'",
      '[1,2]',
      '[3,1]',
    );
    expect((await session.run({ x, w: floats([3, 4], [2, 1]) })).y.data[0]).toBe(11);
  });

  test.each([
    [{ memoryLimit: 1 << 20 }, 1 << 20],
    [{}, 2 ** 50],
  ])('with %p, %d floats are out of memory', async (options, size) => {
    const session = await InferenceSession.create(models.fill, options);
    const run = (length) => session.run({ shape: new Tensor('int64', [length]) });
    await expectError(run(size), 'OUT_OF_MEMORY');
    expect((await run(3)).y.dims).toEqual([3]);
  });

  test('a released model does not run, and may be released again', async () => {
    const session = await InferenceSession.create(models.twice);
    await session[Symbol.asyncDispose]();
    await expectError(session.run({ x: floats([1]) }), 'INVALID_ARGUMENT', 'released');
    await session.release();
  });
});
