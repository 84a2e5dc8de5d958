// Usage: node generate.mjs <dtype> <prompt> <tokens>. The model is in ./decoder.
import { env, pipeline } from '@huggingface/transformers';
import { runtimeInfo } from 'onnxruntime-node';

const [dtype, prompt, count] = process.argv.slice(2);
Object.assign(env, { allowRemoteModels: false, localModelPath: './' });
const generate = await pipeline('text-generation', 'decoder', { dtype });

const steps = [];
const streamer = { put: ([tokens]) => steps.push(tokens), end() {} };
const length = { min_new_tokens: Number(count), max_new_tokens: Number(count) };
const [{ generated_text: text }] = await generate(prompt, {
  ...length,
  do_sample: false,
  streamer,
});
// The first step is the prompt.
const tokens = steps.slice(1).flat().map(Number);
console.log(JSON.stringify({ target: (await runtimeInfo()).target, text, tokens }));
