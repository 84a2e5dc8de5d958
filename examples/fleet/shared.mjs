// What the coordinator and the workers agree on.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadEmbedder } from '../search/embed.mjs';

/** @param {string | Uint8Array} data */
export const sha256 = (data) => createHash('sha256').update(data).digest('hex');

/** @param {string} folder a download of Xenova/all-MiniLM-L6-v2 */
const filesIn = (folder) => [join(folder, 'onnx/model.onnx'), join(folder, 'tokenizer.json')];

/**
 * Named by the model's content, so a worker that has another model never gets a job.
 * @param {string} folder
 * @returns {string}
 */
export function queueName(folder) {
  return `embed-${sha256(
    filesIn(folder)
      .map((path) => sha256(readFileSync(path)))
      .join(),
  ).slice(0, 16)}`;
}

/**
 * @param {string} folder
 * @param {string} [target] native, wasm or cuda
 * @returns {Promise<(texts: string[]) => Promise<Buffer>>} gives the vectors, one after another
 */
export async function loadBatchEmbedder(folder, target = 'native') {
  const entries = { native: 'native', cuda: 'native', wasm: 'wasm' };
  if (!Object.hasOwn(entries, target)) throw new Error(`there is no target '${target}'`);
  const [model, vocabulary] = filesIn(folder);
  const { InferenceSession } = await import(`isonnx/${entries[target]}`);
  const options = { executionProviders: [target === 'cuda' ? 'cuda' : 'cpu'] };
  const embed = await loadEmbedder(
    model,
    JSON.parse(readFileSync(vocabulary, 'utf8')),
    options,
    InferenceSession,
  );
  return async (texts) => {
    const vectors = [];
    for (const text of texts) vectors.push(new Uint8Array((await embed(text)).data.buffer));
    return Buffer.concat(vectors);
  };
}
