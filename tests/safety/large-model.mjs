// Usage: node tests/safety/large-model.mjs <wasm|native>
// Runs a model of over 2 GB, and fails if the process takes 1.3 times its size or more.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { tool } from '../../tools/lib/environments.mjs';
import { run } from '../../tools/lib/process.mjs';

const { InferenceSession, Tensor } = await import(`isonnx/${process.argv[2]}`);
const folder = mkdtempSync(join(tmpdir(), 'isonnx-large-'));
try {
  run(tool('python'), ['tests/safety/large_model.py', folder]);
  const session = await InferenceSession.create(join(folder, 'model.onnx'));
  const width = 8192;
  const input = Float32Array.from({ length: width }, (_, index) => index);
  const { x9 } = await session.run({ x0: new Tensor('float32', input, [1, width]) });
  assert.deepEqual(
    x9.data,
    input.map((index) => (index + width - 9) % width),
  );

  const { size } = statSync(join(folder, 'weights.bin'));
  const ratio = (process.resourceUsage().maxRSS * 1024) / size;
  console.log(`${size} bytes of weights; the peak memory is ${ratio.toFixed(2)} times that`);
  assert.ok(ratio < 1.3);
} finally {
  rmSync(folder, { recursive: true });
}
