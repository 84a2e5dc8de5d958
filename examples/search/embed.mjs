// Sentence embeddings. The server and the page both run this file.
import { Tokenizer } from '@huggingface/tokenizers';
import { InferenceSession, Tensor } from 'isonnx';

const maxTokens = 256;

/**
 * @param {string} model the path or URL of a BERT-like sentence encoder
 * @param {object} vocabulary the content of its tokenizer.json
 * @param {InferenceSession.SessionOptions} [options]
 * @param {typeof InferenceSession} [sessions] that of another entry point
 * @returns {Promise<(text: string) => Promise<Tensor>>} gives a vector of length 1 for a text
 */
export async function loadEmbedder(model, vocabulary, options, sessions = InferenceSession) {
  const tokenizer = new Tokenizer(vocabulary, {});
  const session = await sessions.create(model, options);

  return async (text) => {
    const ids = tokenizer.encode(text).ids.slice(0, maxTokens);
    const row = (/** @type {number[]} */ values) => new Tensor('int64', values, [1, ids.length]);
    const { last_hidden_state: states } = await session.run({
      input_ids: row(ids),
      attention_mask: row(ids.map(() => 1)),
      token_type_ids: row(ids.map(() => 0)),
    });
    // These operations round alike in every engine. Math.exp or Math.hypot would not.
    const sum = new Float32Array(states.dims[2]);
    states.data.forEach((value, index) => (sum[index % sum.length] += value));
    const length = Math.sqrt(dot(sum, sum));
    return new Tensor(sum.map((value) => value / length));
  };
}

/**
 * @param {Float32Array} left
 * @param {ArrayLike<number>} right
 * @returns {number}
 */
export function dot(left, right) {
  return left.reduce((sum, value, index) => sum + value * right[index], 0);
}
