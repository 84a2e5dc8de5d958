import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';
import { ensurePackages } from '../../../tools/lib/npm.mjs';
import { scratchFolder, writeModels } from '../fixtures.mjs';
import { DIGITS, SAMPLE, toolsIn } from './support.mjs';

const folder = scratchFolder();
const { isonnx, json, python } = toolsIn(folder);
const models = writeModels(
  {
    unknown: '(float[2] x) => (float[2] y) { a = made.up.Frob (x) y = Neg (a) }',
    mixing: '(float[n, 2] x) => (uint8[n, 2] y) { y, s, z = DynamicQuantizeLinear (x) }',
    poles: `(float[3] x) => (float[3] y) {
      zero = Sub (x, x) [pole] big = Div (x, zero) [blend] nan = Mul (big, zero) y = Relu (nan) }`,
    exact: '(float[64] x) => (float[64] y) { a = Neg (x) y = Mul (a, x) }',
    curved: '(float[999] x) => (float[999] y) { a = Neg (x) [bend] b = Tanh (a) y = Abs (b) }',
    square: '(float[a, b] x) => (float[a, 1] y) <float[2, 1] w = {1, 2}> { y = MatMul (x, w) }',
    pair: '(float[2] x) => (float[2] y, float[2] z) { y = Neg (x) z = Abs (x) }',
    wasteful: '(float[2] x) => (float[2] y) { a = Identity (x) dead = Abs (x) y = Neg (a) }',
  },
  folder,
);
const read = (name) => readFileSync(join(folder, name));

function flipBit(name, position) {
  const bytes = read(name);
  bytes[position < 0 ? bytes.length + position : position] ^= 1;
  writeFileSync(join(folder, name), bytes);
}

test('help and wrong usage', () => {
  expect(isonnx('--help')).toMatchObject({
    status: 0,
    text: expect.stringContaining('Exit codes'),
  });
  expect(isonnx('run', '--help').text).toContain('--receipt FILE');
  for (const args of [
    ['fly'],
    ['run'],
    ['run', DIGITS, '--fast'],
    ['run', DIGITS, '--shape', 'image=a'],
    ['run', DIGITS, '--target', 'tpu'],
  ]) {
    expect(json(...args)).toMatchObject({ status: 2, error: { code: 'USAGE' } });
  }
  expect(json('run', 'absent.onnx')).toMatchObject({ status: 3, error: { code: 'IO_ERROR' } });
});

test('inspect', () => {
  expect(json('inspect', DIGITS)).toMatchObject({
    status: 0,
    supported: true,
    bytes: readFileSync(DIGITS).length,
    inputs: [{ name: 'image', type: 'float32' }],
    batchDependentNodes: [],
  });
  expect(json('inspect', 'unknown.onnx')).toMatchObject({
    status: 1,
    problem: expect.stringContaining('Frob'),
    operatorCounts: { 'made.up.Frob': 1, Neg: 1 },
  });
  expect(isonnx('inspect', 'mixing.onnx').text).toMatch(/Rows +depend on their batch/);
});

test('run reads the digit, and explains a guessed shape', () => {
  expect(isonnx('run', DIGITS, '-i', SAMPLE).text).toMatch(/largest [\d.]+ at index 2/);
  expect(isonnx('run', 'square.onnx').text).toContain("'x' was random float32 [1,1]; see --shape");
  expect(json('run', 'square.onnx', '--shape', 'x=3x2').outputs[0].shape).toEqual([3, 1]);
});

test('verify without a receipt runs every setting', () => {
  const { status, runs } = json('verify', DIGITS, '--seed', '3');
  expect(status).toBe(0);
  const settings = runs.map(({ target, level, threads }) => `${target} ${level} ${threads}`);
  expect(settings).toEqual(
    expect.arrayContaining(['native all 1', 'native disabled 2', 'wasm all 2', 'wasm disabled 1']),
  );
  expect(new Set(runs.map((row) => row.fingerprint))).toEqual(
    new Set([json('run', DIGITS, '--seed', '3').fingerprint]),
  );
});

test('a receipt verifies on another target, and each changed bit is named', () => {
  copyFileSync(DIGITS, join(folder, 'digits.onnx'));
  python("np.save('image.npy', np.ones((1, 8, 8), 'f4'))");
  const files = ['digits.onnx', '--receipt', 'proof/receipt.json', '-o', 'out'];
  expect(isonnx('run', ...files, '-i', 'image.npy', '--target', 'wasm').status).toBe(0);
  const verify = (...args) => isonnx('verify', ...files, '--target', 'native', ...args);
  expect(verify()).toEqual({ status: 0, text: 'The receipt holds on native.\n' });

  for (const [file, position, message] of [
    ['digits.onnx', 5000, 'the model differs'],
    ['digits.onnx', 0, 'the model differs'],
    ['image.npy', -4, "input 'image' differs"],
    ['out/probabilities.npy', -4, "given output 'probabilities' differs"],
    [
      'proof/receipt.json',
      read('proof/receipt.json').lastIndexOf('sha256') + 12,
      "output 'probabilities' differs",
    ],
  ]) {
    flipBit(file, position);
    expect(verify()).toEqual({ status: 1, text: expect.stringContaining(message) });
    flipBit(file, position);
  }
  renameSync(join(folder, 'image.npy'), join(folder, 'moved.npy'));
  expect(verify()).toEqual({ status: 3, text: expect.stringContaining('give it with --input') });
  expect(verify('-i', 'moved.npy').status).toBe(0);
  expect(isonnx('verify', DIGITS, '--receipt', SAMPLE).text).toContain('no receipt');
});

test('no command writes over what it reads', () => {
  const before = read('exact.onnx');
  for (const args of [
    ['run', '--receipt'],
    ['optimize', '-o'],
    ['bench', '--runs', '1', '--trace'],
  ]) {
    expect(isonnx(args[0], 'exact.onnx', ...args.slice(1), './exact.onnx').text).toContain(
      'will not write over',
    );
  }
  expect(read('exact.onnx')).toEqual(before);
});

test('no file of a command replaces another, and then none is written', () => {
  const refuses = (...args) => {
    const refusal = { status: 3, text: expect.stringContaining('which are the same file') };
    expect(isonnx('run', ...args)).toMatchObject(refusal);
  };
  symlinkSync('clash', join(folder, 'alias'));
  symlinkSync('clash/y.npy', join(folder, 'pointer.json'));
  for (const receipt of ['clash/y.npy', './clash/../clash/y.npy', 'alias/y.npy', 'pointer.json']) {
    refuses('exact.onnx', '-o', 'clash', '--receipt', receipt);
  }
  expect(existsSync(join(folder, 'clash'))).toBe(false);

  mkdirSync(join(folder, 'clash'));
  writeFileSync(join(folder, 'clash/y.npy'), 'old');
  symlinkSync('y.npy', join(folder, 'clash/z.npy'));
  refuses('pair.onnx', '-o', 'clash');
  expect(`${read('clash/y.npy')}`).toBe('old');
});

test('a receipt can go to standard output', () => {
  const command = `"$0" "$1" run exact.onnx --receipt /dev/fd/1 | cat`;
  const args = ['-c', command, process.execPath, join(root, 'dist/cli.cjs')];
  expect(`${execFileSync('sh', args, { cwd: folder })}`).toContain('"isonnx-receipt"');
});

test.each(['native', 'wasm'])('trace finds the first infinity and NaN on %s', (target) => {
  expect(json('trace', 'poles.onnx', '--target', target)).toMatchObject({
    status: 1,
    findings: [
      { node: 'pole', element: 'Infinity', count: 3 },
      { node: 'blend', element: 'NaN' },
    ],
  });
  expect(json('trace', DIGITS, '--target', target)).toEqual({ status: 0, findings: [] });
});

test('trace finds the first difference from onnxruntime-node', async () => {
  const against = ['--against', 'onnxruntime-node'];
  expect(isonnx('trace', DIGITS, ...against).text).toContain('npm install onnxruntime-node');
  await ensurePackages('tests/bench/peers');
  const withPeer = toolsIn(join(root, 'tests/bench/peers'));
  expect(withPeer.json('trace', models.exact, ...against)).toMatchObject({
    status: 0,
    compared: 2,
  });
  const { status, first } = withPeer.json('trace', models.curved, ...against);
  expect([status, first.node]).toEqual([1, 'bend']);
  const bitsOf = (number) => new Int32Array(Float32Array.of(number).buffer)[0];
  expect(first.ulps).toBe(Math.abs(bitsOf(first.ours) - bitsOf(first.theirs)));
  expect(
    withPeer.json('trace', models.curved, ...against, '--ulps', String(first.ulps)).status,
  ).toBe(0);
});

test('optimize keeps the fingerprint', () => {
  expect(json('optimize', 'wasteful.onnx').after).toEqual({ Neg: 1 });
  expect(json('run', 'wasteful.optimized.onnx').fingerprint).toBe(
    json('run', 'wasteful.onnx').fingerprint,
  );
});

test('bench prints a profile and writes a trace', () => {
  const { text } = isonnx('bench', DIGITS, '--runs', '3', '--trace', 'trace.json');
  expect(text).toMatch(/of 3\n[^]+GFLOP\/s/);
  expect(JSON.parse(read('trace.json')).traceEvents.map(({ name }) => name)).toContain('Softmax');
});

test("a model's names stay text in the terminal, and stay inside the output folder", () => {
  python(`
model = onnx.load('poles.onnx')
evil = '\\x1b]0;owned\\x07\\x9b2J\\u202e\\n<img onerror=alert(1)>'
model.producer_name = model.graph.node[1].name = evil
model.graph.node[-1].output[0] = model.graph.output[0].name = '../' + evil
onnx.save(model, 'evil.onnx')
model.graph.node[0].op_type = evil
onnx.save(model, 'worse.onnx')`);
  const commands = [['inspect'], ['run', '-o', 'safe'], ['trace'], ['bench', '--runs', '1']];
  for (const [command, ...args] of commands) {
    for (const variant of [['evil.onnx'], ['evil.onnx', '--json'], ['worse.onnx']]) {
      const { text } = isonnx(command, ...variant, ...args);
      expect(text).toContain('owned');
      expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
    }
  }
  expect(readdirSync(join(folder, 'safe'))).toEqual([expect.stringMatching(/^_\.[\w.]+\.npy$/)]);
});
