// Usage: node generate.mjs <runtime> <threads> <folder>. Prints the tokens a second of
// transformers.js's `generate`, from a prompt's tokens to the last new one.
import { createRequire } from 'node:module';
import { requireRuntime } from '../contender.mjs';

const [PROMPT, NEW_TOKENS, ROUNDS] = [32, 128, 3];
const [name, threads, folder] = process.argv.slice(2);
const requirePeer = createRequire(new URL('../peers/package.json', import.meta.url));

if (name !== 'onnxruntime-node') {
  const exports = requireRuntime(name);
  // What npm's overrides would do.
  for (const replaced of ['onnxruntime-node', 'onnxruntime-common']) {
    requirePeer.cache[requirePeer.resolve(replaced)] = { exports, loaded: true };
  }
}
const { AutoModelForCausalLM, Tensor, env } = requirePeer('@huggingface/transformers');
env.allowRemoteModels = false;
const model = await AutoModelForCausalLM.from_pretrained(folder, {
  dtype: 'fp32', // It only picks the file's name.
  subfolder: '',
  session_options: { intraOpNumThreads: Number(threads) },
});

const integers = (make) =>
  new Tensor('int64', BigInt64Array.from({ length: PROMPT }, make), [1, PROMPT]);
let fastest = Infinity;
for (let round = 0; round < ROUNDS; round++) {
  const start = performance.now();
  await model.generate({
    input_ids: integers((_, index) => BigInt(100 + index * 7)),
    attention_mask: integers(() => 1n),
    min_new_tokens: NEW_TOKENS,
    max_new_tokens: NEW_TOKENS,
    do_sample: false,
  });
  fastest = Math.min(fastest, performance.now() - start);
}
console.log((1000 * NEW_TOKENS) / fastest);
