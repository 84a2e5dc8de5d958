import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { targets } from '../api/support.mjs';
import { scratchFolder } from '../fixtures.mjs';
import { DIGITS, SAMPLE, toolsIn } from './support.mjs';

const folder = scratchFolder();
const { isonnx, json, python } = toolsIn(folder);

beforeAll(() => {
  python(`
from onnxruntime import quantization as q
class Images(q.CalibrationDataReader):
    def __init__(self):
        given = onnx.load(${JSON.stringify(DIGITS)}).graph.input[0]
        shape = [size.dim_value or 32 for size in given.type.tensor_type.shape.dim]
        self.left = [{given.name: np.random.default_rng(0).random(shape, np.float32)}]
    def get_next(self):
        return self.left.pop() if self.left else None
q.quantize_static(${JSON.stringify(DIGITS)}, "pairs.onnx", Images(), q.QuantFormat.QDQ, per_channel=True)`);
});

test('inspect points to convert, for pairs only', () => {
  expect(isonnx('inspect', 'pairs.onnx').text).toContain('isonnx convert MODEL --to-integer');
  expect(json('inspect', DIGITS).advice).toEqual([]);
});

test('convert writes standard ONNX that ONNX Runtime runs, and measures the change', () => {
  const { status, after, outputs } = json('convert', 'pairs.onnx', '--to-integer', '-i', SAMPLE);
  expect(status).toBe(0);
  expect(Object.keys(after).filter((name) => /^(Conv|Gemm|MatMul)$|\./.test(name))).toEqual([]);
  isonnx('run', 'pairs.onnx', '-i', SAMPLE, '-o', 'before');
  isonnx('run', 'pairs.integer.onnx', '-i', SAMPLE, '-o', 'after');
  const [moved, range, shapesAgree] = JSON.parse(
    python(`
import glob, onnxruntime
onnx.checker.check_model("pairs.integer.onnx", full_check=True)
before, after = (np.load(sorted(glob.glob(f"{name}/*.npy"))[0]).astype(float) for name in ("before", "after"))
session = onnxruntime.InferenceSession("pairs.integer.onnx")
given = session.get_inputs()[0]
zeros = np.zeros([size if isinstance(size, int) else 1 for size in given.shape], np.float32)
theirs = session.run(None, {given.name: zeros})[0]
print(json.dumps([abs(after - before).max(), np.ptp(before), theirs.shape == after.shape]))`),
  );
  expect(outputs[0]).toMatchObject({ largest: moved, range });
  expect(moved).toBeLessThan(range / 50);
  expect(shapesAgree).toBe(true);
  expect(json('inspect', 'pairs.integer.onnx').advice).toEqual([]);
});

test.each(targets)('convertToInteger on %s gives the same file', async (target, api) => {
  const { text } = isonnx('convert', 'pairs.onnx', '--to-integer', '-o', `${target}.onnx`);
  expect(text).toMatch(/Largest move[^]*Saved/);
  const bytes = await api.convertToInteger(join(folder, 'pairs.onnx'));
  expect(readFileSync(join(folder, `${target}.onnx`)).equals(bytes)).toBe(true);
});

test('convert explains what it will not do, and writes nothing', () => {
  expect(isonnx('convert', 'pairs.onnx')).toEqual({
    status: 2,
    text: expect.stringContaining('--to-integer'),
  });
  expect(isonnx('convert', 'pairs.onnx', '--to-integer', '-o', 'pairs.onnx').text).toContain(
    'will not write over',
  );
  const { status, text } = isonnx('convert', DIGITS, '--to-integer', '-o', 'plain.onnx');
  expect([status, existsSync(join(folder, 'plain.onnx'))]).toEqual([3, false]);
  expect(text).toContain('nothing to convert');
});
