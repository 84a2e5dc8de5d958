// Real models: their golden fingerprints on WebAssembly, and that they do their jobs.
import { readFileSync } from 'node:fs';
import { casePath, listCases } from '../support/cases.mjs';
import { readGolden } from '../support/golden.mjs';
import { argMax, expectParaphraseToBeNearest, IMAGENET_CATS, rowsOf } from '../support/jobs.mjs';
import { startTarget } from '../support/worker.mjs';

const targets = { wasm: startTarget('wasm'), native: startTarget('native') };
const withoutFma = startTarget('wasm', ['--no-enable-fma3']);
afterAll(() => Promise.all([...Object.values(targets), withoutFma].map((target) => target.end())));

const golden = new Map([...readGolden('real'), ...readGolden('light')]);
const passing = (name) => ({ problem: '', fingerprints: golden.get(name) });

describe.each(listCases('real'))('%s', (name) => {
  test.each([
    ['wasm-relaxed', 1],
    ['wasm-relaxed', 2],
    ['wasm', 1],
    ['wasm', 2],
  ])('has its fingerprint on %s with %i threads', async (instructionSet, threads) => {
    const result = await targets.wasm.check(name, { instructionSet, intraOpNumThreads: threads });
    expect(result).toEqual({ ...passing(name), instructionSet, threads });
  });

  test('has its fingerprint through the addon', async () => {
    expect(await targets.native.check(name, { runOn: 'background' })).toMatchObject(passing(name));
  });

  test('has one unfused fingerprint on both targets', async () => {
    const check = (target) => target.check(name, { numerics: 'unfused' });
    const [wasm, native] = await Promise.all(Object.values(targets).map(check));
    expect(wasm.fingerprints).toEqual(native.fingerprints);
  });
});

test('an engine whose relaxed FMA is not fused gives the same bits', async () => {
  const name = 'real/ocr-classifier';
  expect(await withoutFma.check(name)).toMatchObject({ ...passing(name), instructionSet: 'wasm' });
});

test.each(listCases('light'))('%s has its fingerprint on WebAssembly', async (name) => {
  expect(await targets.wasm.check(name, { intraOpNumThreads: 2 })).toMatchObject(passing(name));
});

describe.each(Object.keys(targets))('on %s', (target) => {
  const firstOutput = async (name, dataSet = 0) =>
    Object.values((await targets[target].outputs(`real/${name}`))[dataSet])[0];

  test('the recognizer reads the line', async () => {
    const listed = readFileSync(casePath('real/ocr-recognizer/alphabet.txt'), 'utf8');
    const alphabet = ['', ...listed.split('\n').filter(Boolean), ' '];
    const best = rowsOf(await firstOutput('ocr-recognizer')).map(argMax);
    const letters = best.filter((index, step) => index !== best[step - 1]);
    expect(
      letters
        .map((index) => alphabet[index])
        .join('')
        .trim(),
    ).toBe('Same bits everywhere');
  });

  test('the detector finds six lines', async () => {
    const hasText = rowsOf(await firstOutput('ocr-detector')).map((row) => Math.max(...row) > 0.5);
    expect(hasText.filter((has, row) => has && !hasText[row - 1])).toHaveLength(6);
  });

  test('the voice detector hears speech between two silences', async () => {
    const { data } = await firstOutput('silero-vad', 1);
    expect(Math.max(data[0], data.at(-1))).toBeLessThan(0.2);
    expect(Math.max(...data)).toBeGreaterThan(0.8);
  });

  test.each(['minilm', 'minilm-q8'])('%s finds the paraphrase', async (name) => {
    expectParaphraseToBeNearest(await firstOutput(name, 2));
  });

  test('ResNet-50 sees a cat', async () => {
    expect(IMAGENET_CATS).toContain(argMax((await firstOutput('resnet50')).data));
  });
});
