// Runs a model through the Node addon with ['cuda', 'cpu'], wherever dist/ holds the provider.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { InferenceSession, Tensor, fingerprint } from 'isonnx/native';

const model = readFileSync(new URL('../../../examples/digits/model.onnx', import.meta.url));
const cpu = await InferenceSession.create(model);
const first = await InferenceSession.create(model, { executionProviders: ['cuda', 'cpu'] });
const { provider, skippedProviders } = first.report;

const dims = cpu.inputMetadata[0].shape.map((size) => (typeof size === 'number' ? size : 5));
const values = Float32Array.from({ length: dims.reduce((a, b) => a * b) }, (_, i) => (i % 17) / 16);
const feeds = { [cpu.inputNames[0]]: new Tensor('float32', values, dims) };
const expected = await fingerprint(await cpu.run(feeds));
for (let run = 0; run < 3; run++) assert.equal(await fingerprint(await first.run(feeds)), expected);

if (provider === 'cuda') {
  console.log("The addon gives the CPU's bits on the GPU.");
} else {
  assert.doesNotMatch(skippedProviders[0], /libisonnx_cuda/);
  await assert.rejects(InferenceSession.create(model, { executionProviders: ['cuda'] }), {
    code: 'DEVICE_UNAVAILABLE',
  });
  console.log(`The addon loads the provider. Its run on a GPU is skipped: ${skippedProviders[0]}`);
}
