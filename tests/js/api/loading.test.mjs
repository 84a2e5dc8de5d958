import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import * as automatic from 'isonnx';
import * as webgpu from 'isonnx/webgpu';
import { DOUBLE, EXTERNAL, scratchFolder, writeModels } from '../fixtures.mjs';
import { expectError, floats, targets } from './support.mjs';

const folder = scratchFolder();
const models = writeModels(
  {
    twice: DOUBLE,
    external: EXTERNAL,
    foldable: '(float[1] x) => (float[1] y) <float[1] c = {3}> { d = Mul (c, c) y = Add (x, d) }',
    random: '() => (float[4] y) { y = RandomUniform <shape = [4]> () }',
    dot: '(float[1, 2] x) => (float[1, 1] y) <float[2, 1] w = {-1, 4097}> { y = MatMul (x, w) }',
  },
  folder,
);
const bytes = readFileSync(models.twice);
const weights = new Uint8Array(Float32Array.of(99, 10, 20).buffer);
writeFileSync(join(folder, 'weights.bin'), weights);

const server = createServer((request, response) => {
  if (request.url === '/twice.onnx') response.end(bytes);
  else if (request.url === '/endless.onnx') response.write(bytes);
  else if (request.url.startsWith('/dropped')) request.socket.end();
  else if (request.url.startsWith('/astray'))
    response.writeHead(302, { Location: `//[${request.url}` }).end();
  else response.writeHead(404).end();
});
const urlOf = (name) => `http://127.0.0.1:${server.address().port}/${name}`;
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => server.close().closeAllConnections());

const apply = async (session, values, dims) => [
  ...(await session.run({ x: floats(values, dims) })).y.data,
];

test('the entry points pick their engines and share one Tensor and env', async () => {
  expect((await automatic.runtimeInfo()).target).toBe('native');
  expect((await webgpu.runtimeInfo()).target).toBe('wasm');
  expect(webgpu.Tensor).toBe(automatic.Tensor);
  expect(webgpu.env).toBe(automatic.default.env);
  expect(webgpu.env.versions.web).toBeUndefined();
});

describe.each(targets)('%s', (target, { InferenceSession, env, optimizeModel, runtimeInfo }) => {
  const { create } = InferenceSession;
  const opTypes = ({ report }) => report.placement.map(({ opType }) => opType);

  test.each([
    ['a path', () => [models.twice]],
    ['a file URL', () => [pathToFileURL(models.twice)]],
    ['an HTTP URL', () => [urlOf('twice.onnx')]],
    ['a Buffer', () => [bytes]],
    ['an ArrayBuffer', () => [new Uint8Array(bytes).buffer]],
    ['part of one', () => [Uint8Array.of(0, ...bytes, 0).buffer, 1, bytes.length, {}]],
    ['a Blob', () => [new Blob([bytes])]],
  ])('loads %s', async (_, args) => {
    const session = await create(...args());
    expect(session).toBeInstanceOf(InferenceSession);
    expect(await apply(session, [1])).toEqual([2]);
  });

  test('a download reports progress, fails clearly and can be aborted', async () => {
    const [url, seen] = [urlOf('twice.onnx'), []];
    await create(url, { onProgress: (progress) => seen.push(progress) });
    expect(seen.at(-1)).toEqual({ url, loaded: bytes.length, total: bytes.length });
    await expectError(create(urlOf('missing.onnx')), 'IO_ERROR', 'missing.onnx', '404');
    const controller = new AbortController();
    const options = { signal: controller.signal, onProgress: () => controller.abort() };
    await expectError(create(urlOf('endless.onnx'), options), 'ABORTED');
  });

  test("a download's error tells the place and the reason, but no secret", async () => {
    const secret = 'hunter2';
    const missing = `${urlOf('missing.onnx')}?token=${secret}#${secret}`;
    for (const [source, options, ...words] of [
      [missing, {}, `'${urlOf('missing.onnx')}'`, '404'],
      [new URL(missing), {}, '404'],
      [bytes, { externalData: [missing] }, '404'],
      [bytes, { externalData: [missing.replace('//', `//${secret}@`)] }, 'password'],
      [urlOf(`dropped.onnx?token=a ${secret}`), {}, 'dropped.onnx', 'closed'],
      [urlOf(`astray.onnx?token=${secret}`), {}, 'astray.onnx'],
      [urlOf('twice.onnx').replace('//', `//user:${secret}@`), {}, 'password'],
      [urlOf('twice.onnx').replace('//', `//user:${secret}/${secret}@`), {}, 'malformed'],
      [missing.replace('http', 's3'), {}, 'scheme'],
      [`data:;base64,!${secret}`, {}, "'data:'"],
    ]) {
      const failure = create(source, options);
      await expectError(failure, 'IO_ERROR', ...words);
      expect(inspect(await failure.catch((error) => error), { depth: 9 })).not.toContain(secret);
    }
  });

  test('external data comes from beside the model, from bytes or from a named file', async () => {
    const model = readFileSync(models.external);
    const given = (data) => ({ externalData: [{ path: './weights.bin', data }] });
    for (const args of [
      [models.external],
      [model, given(weights)],
      [model, given(join(folder, 'weights.bin'))],
    ]) {
      expect(await apply(await create(...args), [1, 2])).toEqual([11, 22]);
    }
    await expectError(create(model), 'IO_ERROR', 'weights.bin', 'externalData');
    await expectError(create(model, given(weights.subarray(0, 9))), 'IO_ERROR', '9 bytes');
  });

  test("a data file may not be a link that leaves the model's folder", async () => {
    const inner = join(folder, `links-${target}`);
    mkdirSync(inner);
    writeFileSync(join(inner, 'model.onnx'), readFileSync(models.external));
    symlinkSync('../weights.bin', join(inner, 'weights.bin'));
    await expectError(create(join(inner, 'model.onnx')), 'INVALID_MODEL', 'link');
  });

  test('the optimized model is returned or saved', async () => {
    const optimizedModelFilePath = join(folder, `saved-${target}.onnx`);
    await create(models.foldable, { optimizedModelFilePath });
    const optimized = await optimizeModel(models.foldable);
    expect(readFileSync(optimizedModelFilePath).equals(optimized)).toBe(true);
    const reloaded = await create(optimized, { graphOptimizationLevel: 'disabled' });
    expect(opTypes(reloaded)).toEqual(['Add']);
    expect(await apply(reloaded, [1])).toEqual([10]);

    await expectError(create(Uint8Array.of(1), { optimizedModelFilePath }), 'INVALID_MODEL');
    expect(readFileSync(optimizedModelFilePath).equals(optimized)).toBe(true);
  });

  test('optimization and single passes can be turned off', async () => {
    const { passes } = (await create(models.foldable)).report;
    const disabledPasses = passes.map(({ pass }) => pass);
    expect(passes.some(({ rewrites }) => rewrites > 0)).toBe(true);
    for (const options of [{ disabledPasses }, { graphOptimizationLevel: 'disabled' }]) {
      expect(opTypes(await create(models.foldable, options))).toEqual(['Mul', 'Add']);
    }
  });

  test('the profiles differ in one rounding, on every instruction set', async () => {
    const dot = async (options) =>
      apply(await create(models.dot, options), [2 ** 24, 4097], [1, 2]);
    for (const instructionSet of (await runtimeInfo()).instructionSets) {
      expect((await create(models.dot, { instructionSet })).report).toMatchObject({
        instructionSet,
      });
      expect(await dot({ instructionSet })).toEqual([8193]);
      expect(await dot({ instructionSet, numerics: 'unfused' })).toEqual([8192]);
    }
  });

  test('all 64 bits of the seed count', async () => {
    const draw = async (seed) =>
      String((await (await create(models.random, { seed })).run({})).y.data);
    const draws = await Promise.all([0, 1, 2 ** 32, 2n ** 63n].map(draw));
    expect(new Set(draws).size).toBe(4);
    expect(await draw(1n)).toBe(draws[1]);
  });

  test('a free dimension can be fixed', async () => {
    const session = await create(models.twice, { freeDimensionOverrides: { n: 2 } });
    expect(session.inputMetadata[0].shape).toEqual([2]);
    await expectError(apply(session, [1]), 'INVALID_INPUT');
  });

  test('the first available provider is taken', async () => {
    const executionProviders = ['dml', { name: 'cuda' }, 'webgpu', 'cpu'];
    const { report } = await create(models.twice, { executionProviders });
    expect(report.provider).toBe('cpu');
    expect(report.skippedProviders).toEqual([
      expect.stringContaining('dml'),
      expect.stringContaining('cuda'),
    ]);
    await expectError(create(models.twice, { executionProviders: ['cuda'] }), 'DEVICE_UNAVAILABLE');
  });

  test('threads are set for a model, or for all on WebAssembly', async () => {
    const threads = async (options) => (await create(models.twice, options)).report.threads;
    const usual = await threads();
    env.wasm.numThreads = usual + 1;
    expect(await threads()).toBe(target === 'wasm' ? usual + 1 : usual);
    expect(await threads({ intraOpNumThreads: 3 })).toBe(3);
    delete env.wasm.numThreads;
  });

  test('a run can be profiled', async () => {
    const rows = [];
    const session = await create(models.twice, { graphOptimizationLevel: 'disabled' });
    await session.run({ x: floats([1, 2]) }, { onProfile: (all) => rows.push(...all) });
    expect(rows).toMatchObject([{ opType: 'Add', outputShape: [2], seconds: expect.any(Number) }]);
  });
});
