import { readFileSync } from 'node:fs';
import * as native from 'isonnx/native';
import * as wasm from 'isonnx/wasm';
import { casePath, listCases } from '../../support/cases.mjs';
import { Decoder } from '../../support/decoder.mjs';
import { rowsOf } from '../../support/jobs.mjs';

const PROMPT = Array.from({ length: 11 }, (_, position) => 100 + position * 7);
const bitsOf = (logits) =>
  rowsOf(logits).map((row) => Buffer.from(row.buffer, row.byteOffset, row.byteLength));
const differing = (rows, expected) =>
  expected.flatMap((row, position) => (row.equals(rows[position]) ? [] : [position]));

describe.each(listCases('decoders'))('%s', (name) => {
  const config = JSON.parse(readFileSync(casePath(`${name}/config.json`)));
  // DynamicQuantizeLinear takes one range from all that a run is given.
  const mixesTokens = name.endsWith('-q8');

  async function withSession(runtime, options, action) {
    const session = await runtime.InferenceSession.create(casePath(`${name}/model.onnx`), options);
    try {
      return await action((rows) => new Decoder(runtime, session, config, rows));
    } finally {
      await session.release();
    }
  }

  async function logitsOf(start) {
    const whole = bitsOf(await start(1).feed([PROMPT]));
    const stepper = start(1);
    const steps = [];
    for (const token of PROMPT) steps.push(...bitsOf(await stepper.feed([[token]])));
    const padded = [...PROMPT, null, null, null];
    const batch = bitsOf(await start(2).feed([padded, padded.map((_, index) => 300 + index)]));
    return { whole, steps, batch: batch.slice(0, PROMPT.length) };
  }

  let plain;
  beforeAll(async () => {
    plain = await withSession(native, { graphOptimizationLevel: 'disabled' }, logitsOf);
  });

  test.each([
    ['native', native],
    ['wasm', wasm],
  ])('has equal logits for a prompt, steps and a padded batch on %s', async (_, runtime) => {
    for (const [way, rows] of Object.entries(await withSession(runtime, {}, logitsOf))) {
      expect([way, differing(rows, plain[mixesTokens ? way : 'whole'])]).toEqual([way, []]);
    }
  });
});
