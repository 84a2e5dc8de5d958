// The other tests here are only as strict as this comparison.
import { difference } from '../support/compare.mjs';

const floats = (...values) => ({
  type: 'float32',
  dims: [values.length],
  data: Float32Array.from(values),
});
const halves = (...bits) => ({
  type: 'float16',
  dims: [bits.length],
  data: Uint16Array.from(bits),
});

test.each([
  [floats(NaN, -0), floats(NaN, -0), { ulps: 0 }, ''],
  [floats(0), floats(-0), { ulps: 4 }, 'y[0] is 0, expected -0'],
  [floats(1, NaN), floats(1, 2), { atol: 9 }, 'y[1] is NaN, expected 2'],
  [floats(1), floats(Infinity), { rtol: 1 }, 'y[0] is 1, expected Infinity'],
  [floats(100, 0.5), floats(100, 0), { peak_rtol: 0.01 }, ''],
  [floats(100, 2), floats(100, 0), { peak_rtol: 0.01 }, 'y[1] is 2, expected 0'],
  [halves(0x3e00), halves(0x3c00), { rtol: 0.1 }, 'y[0] is 1.5, expected 1'],
  [floats(1, 1), floats(1), { shapes_only: true }, 'y has dims [2], expected [1]'],
  [[floats(1)], [], {}, 'y is a sequence of 1, expected a sequence of 0'],
  [new Map([['a', 1]]), new Map([['a', 2]]), {}, 'y[0] is 1, expected 2'],
])('comparison %#', (actual, expected, tolerance, problem) => {
  expect(difference({ y: actual }, { y: expected }, tolerance)).toBe(problem);
});
