// What each way of accumulating costs in WebAssembly: one thread multiplies 120x384 by 384x1536.
// Run it with Node or Bun, after `npm run build`. It takes the least CPU time of interleaved runs.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import * as isonnx from '../../dist/wasm.mjs';
import { tool } from '../../tools/lib/environments.mjs';
import { ensurePackages } from '../../tools/lib/npm.mjs';

const [M, K, N] = [120, 384, 1536];
const ROUNDS = 25;
const WRITE_MODEL = `
import sys, numpy, onnx.parser
model = onnx.parser.parse_model('''<ir_version: 9, opset_import: ["": 18]>
  product (float[${M}, ${K}] x) => (float[${M}, ${N}] y) { y = MatMul (x, w) }''')
weights = numpy.random.default_rng(0).standard_normal((${K}, ${N}), numpy.float32)
model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
sys.stdout.buffer.write(model.SerializeToString())
`;

await ensurePackages('tests/bench/peers');
process.env.ORT_DISABLE_TELEMETRY = '1';
const peer = createRequire(new URL('peers/package.json', import.meta.url))('onnxruntime-web');
const model = execFileSync(tool('python'), ['-c', WRITE_MODEL], { maxBuffer: 2 ** 24 });
const data = Float32Array.from({ length: M * K }, (_, index) => Math.sin(index + 1));

async function contender(name, { InferenceSession, Tensor, env }, options) {
  env.wasm.numThreads = 1;
  const session = await InferenceSession.create(model, { runOn: 'caller', ...options });
  const feeds = { x: new Tensor(data, [M, K]) };
  return { name, run: () => session.run(feeds), microseconds: Infinity };
}

const contenders = [];
for (const instructionSet of (await isonnx.runtimeInfo()).instructionSets) {
  contenders.push(await contender(`fused, ${instructionSet}`, isonnx, { instructionSet }));
}
contenders.push(
  await contender('unfused', isonnx, { instructionSet: 'wasm', numerics: 'unfused' }),
);
contenders.push(await contender('onnxruntime-web', peer));

for (let round = 0; round < ROUNDS; round++) {
  for (const entry of contenders) {
    const before = process.cpuUsage();
    await entry.run();
    const { user, system } = process.cpuUsage(before);
    entry.microseconds = Math.min(entry.microseconds, user + system);
  }
}
for (const { name, microseconds } of contenders) {
  console.log(`${name.padEnd(20)} ${((2 * M * K * N) / microseconds / 1000).toFixed(1)} GFLOP/s`);
}
