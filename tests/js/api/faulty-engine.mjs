// Stands in for an engine that gets a relaxed instruction wrong, by putting another in its place.
// Usage: faulty-engine.mjs <the opcode's low byte> <that of the other> <model>
import { readFileSync } from 'node:fs';
import { InferenceSession, fingerprint, randomInputs, runtimeInfo } from 'isonnx/wasm';

const [from, to, model] = process.argv.slice(2);
const { relaxed } = JSON.parse(readFileSync('build/wasm/layout.json', 'utf8'));
const { compile } = WebAssembly;
WebAssembly.compile = (binary) => {
  for (const [offset] of relaxed) {
    if (binary[offset + 1] === Number(from)) binary[offset + 1] = Number(to);
  }
  return compile(binary);
};

const session = await InferenceSession.create(model);
const outputs = await session.run(await randomInputs(session));
const facts = { ...session.report, ...(await runtimeInfo()) };
console.log(JSON.stringify({ ...facts, fingerprint: await fingerprint(outputs) }));
