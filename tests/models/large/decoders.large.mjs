import { readFileSync } from 'node:fs';
import * as native from 'isonnx/native';
import * as wasm from 'isonnx/wasm';
import { casePath, readCase } from '../../support/cases.mjs';
import { Decoder } from '../../support/decoder.mjs';
import { argMax, rowsOf } from '../../support/jobs.mjs';
import { toFeeds } from '../../support/values.mjs';

const { Tensor } = native;
const GREEDY_TOKENS = 200;

const bitsOf = (row) => Buffer.from(row.buffer, row.byteOffset, row.byteLength).toString('base64');

describe.each(['distilgpt2', 'smollm2', 'smollm2-q4', 'smollm2-genai-q4'])('%s', (name) => {
  const { model, dataSets } = readCase(`large/${name}`);
  const start = toFeeds(dataSets[0].inputs, Tensor);
  const prompt = Array.from(start.input_ids.data, Number);

  /** Returns a function that feeds more tokens to each row, and returns the logits' rows. */
  function startDecoding(session, rows) {
    const decoder = new Decoder(native, session, {}, rows);
    return async (tokens) => rowsOf(await decoder.feed(tokens));
  }

  async function generate(session) {
    const feed = startDecoding(session);
    const tokens = [argMax((await feed([prompt])).at(-1))];
    while (tokens.length < GREEDY_TOKENS) tokens.push(argMax((await feed([[tokens.at(-1)]]))[0]));
    return tokens;
  }

  let session;
  let prefill;
  beforeAll(async () => {
    session = await native.InferenceSession.create(model);
    prefill = await startDecoding(session)([prompt]);
  });
  afterAll(() => session.release());

  test('completes the sentence as onnxruntime does', () => {
    const next = argMax(prefill.at(-1));
    expect(next).toBe(argMax(rowsOf(dataSets[0].outputs.logits).at(-1)));
    const { vocab } = JSON.parse(readFileSync(casePath(`large/${name}/tokenizer.json`))).model;
    if (name !== 'distilgpt2') expect(next).toBe(vocab['ĠFrance']);
  });

  test('gives the same logits for a whole prompt and token by token', async () => {
    const feed = startDecoding(session);
    for (const [position, token] of prompt.entries()) {
      const [row] = await feed([[token]]);
      expect([position, bitsOf(row) === bitsOf(prefill[position])]).toEqual([position, true]);
    }
  });

  // Without position_ids a model takes its rows to be padded on the right.
  test('gives the same logits alone and padded in a batch', async () => {
    const padding = Array(7).fill(null);
    const offset = start.position_ids ? padding.length : 0;
    const padded = offset ? [...padding, ...prompt] : [...prompt, ...padding];
    const other = padded.map((_, position) => 100 + position);
    const rows = (await startDecoding(session, 2)([padded, other])).slice(offset);
    expect(prefill.findIndex((row, position) => bitsOf(row) !== bitsOf(rows[position]))).toBe(-1);
  });

  test(`gives the same ${GREEDY_TOKENS} greedy tokens on both targets`, async () => {
    const other = await wasm.InferenceSession.create(model);
    try {
      expect(await generate(other)).toEqual(await generate(session));
    } finally {
      await other.release();
    }
  });
});
