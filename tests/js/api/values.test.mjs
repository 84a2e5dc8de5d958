import * as common from 'onnxruntime-common';
import { Tensor } from 'isonnx';
import { DOUBLE, writeModels } from '../fixtures.mjs';
import { expectError, floats, targets } from './support.mjs';

// Three elements of each type: its name in ONNX's syntax, its data, and the values as float32.
const SAMPLES = {
  float32: ['float', Float32Array.of(1, -2, 0.5), [1, -2, 0.5]],
  float64: ['double', Float64Array.of(1, -2, 0.5), [1, -2, 0.5]],
  float16: ['float16', Uint16Array.of(0x3c00, 0xc000, 0x3800), [1, -2, 0.5]],
  bfloat16: ['bfloat16', Uint16Array.of(0x3f80, 0xc000, 0x3f00), [1, -2, 0.5]],
  float8e4m3fn: ['float8e4m3fn', Uint8Array.of(0x38, 0xc0, 0x30), [1, -2, 0.5]],
  float8e4m3fnuz: ['float8e4m3fnuz', Uint8Array.of(0x40, 0xc8, 0x38), [1, -2, 0.5]],
  float8e5m2: ['float8e5m2', Uint8Array.of(0x3c, 0xc0, 0x38), [1, -2, 0.5]],
  float8e5m2fnuz: ['float8e5m2fnuz', Uint8Array.of(0x40, 0xc4, 0x3c), [1, -2, 0.5]],
  float8e8m0: ['float8e8m0', Uint8Array.of(127, 128, 126), [1, 2, 0.5]],
  float4e2m1: ['float4e2m1', Uint8Array.of(0xc2, 0x01), [1, -2, 0.5]],
  int64: ['int64', BigInt64Array.of(1n, -2n, 2n ** 62n), [1, -2, 2 ** 62]],
  uint64: ['uint64', BigUint64Array.of(1n, 2n, 2n ** 63n), [1, 2, 2 ** 63]],
  int32: ['int32', Int32Array.of(1, -2, 3), [1, -2, 3]],
  uint32: ['uint32', Uint32Array.of(1, 2, 2 ** 31), [1, 2, 2 ** 31]],
  int16: ['int16', Int16Array.of(1, -2, 3), [1, -2, 3]],
  uint16: ['uint16', Uint16Array.of(1, 2, 65535), [1, 2, 65535]],
  int8: ['int8', Int8Array.of(1, -2, 3), [1, -2, 3]],
  uint8: ['uint8', Uint8Array.of(1, 2, 255), [1, 2, 255]],
  int4: ['int4', Uint8Array.of(0xe1, 0x07), [1, -2, 7]],
  uint4: ['uint4', Uint8Array.of(0xe1, 0x07), [1, 14, 7]],
  int2: ['int2', Uint8Array.of(0b11_10_01), [1, -2, -1]],
  uint2: ['uint2', Uint8Array.of(0b11_10_01), [1, 2, 3]],
  bool: ['bool', Uint8Array.of(1, 0, 1), [1, 0, 1]],
};

const convert = (type) => `(${type}[3] x) => (${type}[3] same, float[3] real) {
  same = Identity (x)
  real = Cast <to = 1> (x)
}`;
const identity = (type) => `(${type} x) => (${type} y) { y = Identity (x) }`;
const zipMap = (key, labels) => `(float[n, 2] x) => (seq(map(${key}, float)) y) {
  y = ai.onnx.ml.ZipMap <${labels}> (x)
}`;

const models = writeModels({
  ...Object.fromEntries(
    Object.entries(SAMPLES).map(([type, [name]]) => [`of_${type}`, convert(name)]),
  ),
  twice: DOUBLE,
  complex: identity('complex64[2]'),
  strings: identity('string[n]'),
  sequence: identity('seq(float[n])'),
  maybe: identity('optional(float[2])'),
  numbered: zipMap('int64', 'classlabels_int64s = [7, 3]'),
  named: zipMap('string', 'classlabels_strings = ["cat", "__proto__"]'),
  vectorize: `(map(int64, double) x) => (double[1, 2] y) {
    y = ai.onnx.ml.DictVectorizer <int64_vocabulary = [5, 9]> (x)
  }`,
  pair: '(float[n] x) => (float[n] z, float[n] a) { z = Neg (x) a = Abs (x) }',
});

const bytesOf = ({ buffer, byteOffset, byteLength }) => [
  ...new Uint8Array(buffer, byteOffset, byteLength),
];

describe.each(targets)('%s', (_, { InferenceSession, fingerprint }) => {
  const run = async (model, x, ...rest) =>
    (await InferenceSession.create(model)).run({ x }, ...rest);

  test.each(Object.entries(SAMPLES))('%s goes in and comes out', async (type, [, data, values]) => {
    const { same, real } = await run(models[`of_${type}`], new Tensor(type, data, [3]));
    expect(same).toBeInstanceOf(Tensor);
    expect(same).toMatchObject({ type, dims: [3], size: 3, location: 'cpu' });
    expect(bytesOf(same.data)).toEqual(bytesOf(data));
    expect([...real.data]).toEqual(values);
  });

  test('any byte but 0 is true', async () => {
    const { same } = await run(models.of_bool, new Tensor('bool', Uint8Array.of(2, 0, 255)));
    expect([...same.data]).toEqual([1, 0, 1]);
  });

  test('complex numbers are pairs', async () => {
    const { y } = await run(models.complex, new Tensor('complex64', [1, 2, 3, 4], [2]));
    expect([y.dims, [...y.data]]).toEqual([[2], [1, 2, 3, 4]]);
  });

  test('strings keep every character', async () => {
    const texts = ['', 'a\0b', '\ufeffnaïve', '日本語😀', 'x'.repeat(100000)];
    expect((await run(models.strings, new Tensor(texts))).y.data).toEqual(texts);
  });

  test('a sequence is an array', async () => {
    const { y } = await run(models.sequence, [floats([1]), floats([]), floats([2, 3])]);
    expect(y.map(({ data }) => [...data])).toEqual([[1], [], [2, 3]]);
    expect((await run(models.sequence, [])).y).toEqual([]);
  });

  test('an optional is its content or null', async () => {
    expect([...(await run(models.maybe, floats([1, 2]))).y.data]).toEqual([1, 2]);
    expect((await run(models.maybe, null)).y).toBeNull();
  });

  test('ZipMap gives an array of Maps', async () => {
    const x = floats([0.25, 0.75, 1, 0], [2, 2]);
    const entries = async (model) => (await run(model, x)).y.map((map) => [...map].join(' '));
    expect(await entries(models.named)).toEqual(['cat,0.25 __proto__,0.75', 'cat,1 __proto__,0']);
    expect((await run(models.numbered, x)).y[0].get(3n)).toBe(0.75);
  });

  test('a Map takes the declared types', async () => {
    expect([...(await run(models.vectorize, new Map([[9, 0.1]]))).y.data]).toEqual([0, 0.1]);
    await expectError(run(models.vectorize, new Map([['9', 1]])), 'INVALID_INPUT', "'9'", 'int64');
  });

  test('metadata keeps symbolic dimensions and kinds', async () => {
    const { inputMetadata, outputMetadata } = await InferenceSession.create(models.named);
    expect(inputMetadata).toEqual([
      { name: 'x', isTensor: true, type: 'float32', shape: ['n', 2] },
    ]);
    expect(outputMetadata).toMatchObject([
      { isTensor: false, kind: 'sequence of maps', keyType: 'string', type: 'float32' },
    ]);
  });

  test('foreign tensors and parts of buffers are accepted', async () => {
    const data = Float32Array.of(9, 1, 2, 9).subarray(1, 3);
    for (const x of [new common.Tensor(data), { type: 'float32', dims: [2], data }]) {
      expect([...(await run(models.twice, x)).y.data]).toEqual([2, 4]);
    }
  });

  test('outputs come in the order of the model or of the fetches', async () => {
    expect(Object.keys(await run(models.pair, floats([-1])))).toEqual(['z', 'a']);
    expect(Object.keys(await run(models.pair, floats([-1]), ['a']))).toEqual(['a']);
    expect(Object.keys(await run(models.pair, floats([-1]), { a: null }))).toEqual(['a']);
  });

  test('a tensor among the fetches is filled', async () => {
    const z = floats([0, 0]);
    expect((await run(models.pair, floats([1, 2]), { z })).z).toBe(z);
    expect([...z.data]).toEqual([-1, -2]);
    await expectError(run(models.pair, floats([1]), { z }), 'INVALID_ARGUMENT', '[2]', '[1]');
  });

  test('a fingerprint depends on names, types, shapes and bits', async () => {
    const variants = [
      { a: floats([0]) },
      { b: floats([0]) },
      { a: floats([-0]) },
      { a: floats([0], []) },
      { a: new Tensor('int32', [0]) },
      { a: [floats([0])] },
      { a: new Map([[0n, 0]]) },
      { a: null },
    ];
    const hashes = await Promise.all(variants.map(fingerprint));
    expect(new Set(hashes).size).toBe(variants.length);
    expect(hashes[0]).toMatch(/^[\da-f]{64}$/);
  });
});

describe('Tensor', () => {
  test.each([
    [[Float32Array.of(1)], 'float32'],
    [[Uint16Array.of(1)], 'uint16'],
    [[Uint8ClampedArray.of(1)], 'uint8'],
    [[[true]], 'bool'],
    [[['a']], 'string'],
    [['int64', [1]], 'int64'],
  ])('%p is %s', (args, type) => {
    expect(new Tensor(...args)).toMatchObject({ type, dims: [1], size: 1 });
  });

  test.each([
    [['float', [1]], "'float' is not an element type"],
    [['float32', Int32Array.of(1)], 'must be Float32Array, not Int32Array'],
    [['float32', [1, 2], [3]], 'need data of length 3, not 2'],
    [['float32', [1], [-1]], 'non-negative integers'],
    [['int64', [0.5]], 'bad int64 element'],
    [['int4', [1]], 'bit patterns'],
    [['string', [1]], 'an array of strings'],
    [[[1]], 'cannot tell the element type'],
  ])('%p is refused', (args, message) => {
    expect(() => new Tensor(...args)).toThrow(message);
  });

  test('reshape shares the data, and dispose drops it', async () => {
    const tensor = floats([1, 2]);
    expect(tensor.reshape([2, 1]).data).toBe(await tensor.getData());
    tensor.dispose();
    expect(tensor.location).toBe('none');
    expect(() => tensor.data).toThrow('disposed');
  });
});
