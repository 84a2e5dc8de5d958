import { readFileSync } from 'node:fs';
import { casePath, listCases, readCase } from '../../support/cases.mjs';
import { readGolden } from '../../support/golden.mjs';
import { argMax, expectParaphraseToBeNearest, IMAGENET_CATS, rowsOf } from '../../support/jobs.mjs';
import { startTarget } from '../../support/worker.mjs';

const wasm = startTarget('wasm');
const native = startTarget('native');
afterAll(() => Promise.all([wasm.end(), native.end()]));

const golden = readGolden('large');

test.each(listCases('large'))('%s has one fingerprint', async (name) => {
  const plain = { graphOptimizationLevel: 'disabled', intraOpNumThreads: 2 };
  const runs = [wasm.check(name), native.check(name), native.check(name, plain)];
  const passing = { problem: '', fingerprints: golden.get(name) };
  expect(await Promise.all(runs)).toMatchObject(runs.map(() => passing));
});

// The targets give the same bits, so one of them serves for the rest.
const firstOutput = async (name, dataSet = 0) =>
  Object.values((await native.outputs(name))[dataSet])[0];

test.each(listCases('large').filter((name) => name.includes('minilm')))(
  '%s finds the paraphrase',
  async (name) => expectParaphraseToBeNearest(await firstOutput(name, 2)),
);

test('ViT sees a cat', async () => {
  expect(IMAGENET_CATS).toContain(argMax((await firstOutput('large/vit')).data));
});

test('Whisper transcribes the clip', async () => {
  const promptLength = 4;
  const [{ logits }] = await native.outputs('large/whisper');
  const predicted = rowsOf(logits)
    .map(argMax)
    .slice(promptLength - 1, -1);
  // Each prediction is the next input, so greedy decoding would give these tokens too.
  const fed = readCase('large/whisper').dataSets[0].inputs.input_ids.data.slice(promptLength);
  expect(predicted).toEqual(Array.from(fed, Number));
  const vocabulary = JSON.parse(readFileSync(casePath('large/whisper/vocab.json')));
  const pieces = new Map(Object.entries(vocabulary).map(([piece, id]) => [id, piece]));
  const text = predicted.map((id) => pieces.get(id).replace('Ġ', ' ')).join('');
  expect(text).toMatch(/the same answer every time/i);
});

// The vocoder reads the phases of bins that hold only rounding noise. So even onnxruntime's own
// optimization levels differ by a third in loudness, and only the timing can be compared.
test.each(['large/kokoro', 'large/kokoro-q8'])('%s sounds when onnxruntime does', async (name) => {
  const soundingFrames = ({ data }) =>
    rowsOf({ data, dims: [600] }).map((frame) => Math.hypot(...frame) > 0.3);
  const waveform = await firstOutput(name);
  expect(waveform.data.every(Number.isFinite)).toBe(true);
  const actual = soundingFrames(waveform);
  const expected = soundingFrames(readCase(name).dataSets[0].outputs.waveform);
  expect(Math.abs(actual.length - expected.length)).toBeLessThanOrEqual(3);
  const disagreements = expected.filter((sounds, frame) => sounds !== Boolean(actual[frame]));
  expect(disagreements.length).toBeLessThanOrEqual(0.05 * expected.length);
});
