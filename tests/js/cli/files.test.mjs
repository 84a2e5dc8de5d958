// Input files as people save them.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Tensor, fingerprint } from 'isonnx';
import { scratchFolder, writeModels } from '../fixtures.mjs';
import { toolsIn } from './support.mjs';

const folder = scratchFolder();
const { isonnx, json, python } = toolsIn(folder);
const copy = (type, shape = '[n, 2, 3]') =>
  `(${type}${shape} x) => (${type}${shape} y) { y = Identity (x) }`;
writeModels(
  {
    floats: copy('float'),
    halves: copy('float16'),
    brain: copy('bfloat16'),
    longs: copy('int64', '[n]'),
    bytes: copy('uint8', '[n]'),
    words: copy('string', '[n]'),
    sum: '(float[2] a, float[2] b) => (float[2] y) { y = Sub (a, b) }',
    list: '(seq(float[]) x) => (seq(float[]) y) { y = Identity (x) }',
    scores: `(float[1, 2] x) => (seq(map(int64, float)) y) {
      y = ai.onnx.ml.ZipMap <classlabels_int64s = [9, 4]> (x) }`,
  },
  folder,
);

python(`
x = np.arange(12).reshape(2, 2, 3) / 7
single = x.astype('f4')
np.save('clean.npy', single)
np.save('fortran.npy', np.asfortranarray(single))
np.save('big-endian.npy', single.astype('>f4'))
np.save('double.npy', x)
np.save('all three.npy', np.asfortranarray(x.astype('>f8')))
np.save('flat.npy', single.ravel())
np.save('données = été.npy', single)
np.lib.format.write_array(open('version-3.npy', 'wb'), single, (3, 0))
np.savez('unnamed.npz', single)
np.savez_compressed('named.npz', other=x + 1, x=single)
onnx.save_tensor(onnx.numpy_helper.from_array(single, 'any'), 'raw.pb')
onnx.save_tensor(onnx.helper.make_tensor('x', 11, x.shape, x.ravel()), 'fields.pb')
json.dump(x.tolist(), open('nested.json', 'w'))
json.dump(single.tolist(), open('windows.JSON', 'w', encoding='utf-8-sig', newline='\\r\\n'), indent=2)
json.dump({'x': x.tolist()}, open('named.json', 'w'))
json.dump({'type': 'float64', 'dims': x.shape, 'data': x.ravel().tolist()}, open('tensor.json', 'w'))
json.dump(x.tolist(), open('wide.json', 'w', encoding='utf-16'))
json.dump([[[np.nan, np.inf, -np.inf], [-0.0, 1e-45, 1]]], open('special.json', 'w'))
open('cut.npy', 'wb').write(open('clean.npy', 'rb').read()[:-1])
np.save('objects.npy', np.array(['a', None]))
np.save('records.npy', np.zeros(2, dtype=[('a', 'f4')]))
np.save('huge.npy', x * 1e300)
np.save('fractions.npy', np.array([1, 2.5]))
np.save('negative.npy', np.array([1, -1]))
np.save('words.npy', np.array(['é', '', '😀b'], dtype='>U3'))
np.savez('both.npz', b=[1, 2], a=[10, 20])
`);

const save = (name, text) => (writeFileSync(join(folder, name), text), name);
const run = (model, ...inputs) =>
  json('run', `${model}.onnx`, ...inputs.flatMap((input) => ['--input', input]));
const hashOf = (...tensor) => fingerprint({ y: new Tensor(...tensor) });

test.each([
  ...[
    'clean',
    'fortran',
    'big-endian',
    'double',
    'all three',
    'flat',
    'données = été',
    'version-3',
  ].map((name) => `${name}.npy`),
  ...['unnamed.npz', 'named.npz', 'raw.pb', 'fields.pb'],
  ...['nested.json', 'windows.JSON', 'named.json', 'tensor.json'],
])('%s gives the same result', async (file) => {
  const expected = await hashOf(
    'float32',
    Array.from({ length: 12 }, (_, index) => index / 7),
    [2, 2, 3],
  );
  expect(run('floats', `x=${file}`)).toMatchObject({ status: 0, fingerprint: expected });
});

test('a name is not needed where the model or the file tells it', async () => {
  expect(run('floats', 'données = été.npy').fingerprint).toBe(
    run('floats', 'x=clean.npy').fingerprint,
  );
  expect(run('sum', 'both.npz').fingerprint).toBe(await hashOf('float32', [9, 18]));
});

test('JSON keeps 64-bit integers and special floats', async () => {
  const file = save(
    'longs.json',
    '[9007199254740993, -9223372036854775808, "9223372036854775807", 2.0]',
  );
  expect(run('longs', file).fingerprint).toBe(
    await hashOf('int64', [2n ** 53n + 1n, -(2n ** 63n), 2n ** 63n - 1n, 2n]),
  );
  expect(run('floats', 'special.json').fingerprint).toBe(
    await hashOf('float32', [NaN, Infinity, -Infinity, -0, 1e-45, 1], [1, 2, 3]),
  );
  expect(run('words', save('text.json', '["NaN", "a \\" Infinity"]')).fingerprint).toBe(
    await hashOf('string', ['NaN', 'a " Infinity']),
  );
});

test.each([
  ['floats', 'cut.npy', 'cut off'],
  ['floats', 'huge.npy', 'float32 cannot hold'],
  ['floats', 'wide.json', 'not UTF-8'],
  ['floats', 'records.npy', 'record array'],
  ['floats', 'words.npy', 'holds string, not float32'],
  ['floats', 'x=both.npz', "holds 'b', 'a', but not 'x'"],
  ['floats', save('ragged.json', '[[1, 2], [3]]'), 'row 1 does not have the 2 items'],
  ['floats', save('null.json', '[1, null]'), 'null is not float32'],
  ['floats', save('comma.json', '[1, 2,]'), 'position 6'],
  ['floats', save('table.csv', '1,2'), '.npy or .npz format'],
  ['floats', save('empty.npy', ''), 'it is empty'],
  ['floats', save('text.pb', 'hello'), 'not an ONNX TensorProto'],
  ['floats', save('matrix.json', '[[1, 2]]'), 'expected shape [n,2,3], but got [1,2]'],
  ['floats', 'absent.npy', 'no such file'],
  ['floats', 'z=clean.npy', "no input 'z'"],
  ['words', 'objects.npy', 'pickled'],
  ['longs', 'fractions.npy', 'element 1 is 2.5, which int64 cannot hold'],
  ['longs', save('over.json', '[9223372036854775808]'), '9223372036854775808 is not int64'],
  ['bytes', 'negative.npy', 'element 1 is -1, which uint8 cannot hold'],
  ['sum', 'negative.npy', 'NAME=FILE'],
])('%s refuses %s', (model, file, cause) => {
  expect(run(model, file)).toMatchObject({
    status: 3,
    error: { message: expect.stringContaining(cause) },
  });
});

test.each(['unnamed.npz', 'named.npz'])('%s is refused once it is damaged', (name) => {
  const whole = readFileSync(join(folder, name));
  const directory = whole.indexOf('PK\x01\x02');
  // In the last array's elements, in a name, and in a checksum.
  const damaged = [directory - 9, directory + 46, directory + 16].map((at) =>
    whole.with(at, whole[at] ^ 1),
  );
  for (const bytes of [...damaged, whole.subarray(0, -30)]) {
    expect(run('floats', `x=${save('damaged.npz', bytes)}`)).toMatchObject({
      status: 3,
      error: { code: 'INVALID_INPUT', message: expect.stringContaining('is damaged') },
    });
  }
});

test("an archive's names may look like paths", () => {
  python("np.savez('paths.npz', **{'/a/../b': np.zeros(1), 'x': np.load('clean.npy')})");
  expect(run('floats', 'x=paths.npz').fingerprint).toBe(run('floats', 'clean.npy').fingerprint);
});

test.each([
  ['floats', 'double.npy', "x = np.load('clean.npy')"],
  ['halves', 'double.npy', "x = np.load('double.npy').astype('f2')"],
  [
    'brain',
    'double.npy',
    "import ml_dtypes; x = np.load('double.npy').astype(ml_dtypes.bfloat16).astype('f4')",
  ],
  ['words', 'words.npy', "x = np.array(['é', '', '😀b'])"],
])('NumPy reads the output of %s', (model, file, expected) => {
  expect(isonnx('run', `${model}.onnx`, '-i', file, '-o', model).status).toBe(0);
  const check = `y = np.load('${model}/y.npy'); print(y.dtype == x.dtype, np.array_equal(x, y))`;
  expect(python(`${expected}\n${check}`)).toBe('True True');
});

test.each([
  [
    'list',
    '[[1, 2], [[3]]]',
    [
      { type: 'float32', dims: [2], data: [1, 2] },
      { type: 'float32', dims: [1, 1], data: [3] },
    ],
  ],
  [
    'scores',
    '[0.25, 0.75]',
    [
      [
        [9, 0.25],
        [4, 0.75],
      ],
    ],
  ],
])('the output of %s is JSON that verifies', (model, input, expected) => {
  const files = ['-o', model, '--receipt', `${model}/receipt.json`];
  expect(isonnx('run', `${model}.onnx`, '-i', save(`${model}.json`, input), ...files).status).toBe(
    0,
  );
  expect(JSON.parse(readFileSync(join(folder, model, 'y.json')))).toEqual(expected);
  expect(json('verify', `${model}.onnx`, ...files)).toMatchObject({ status: 0, ok: true });
});
