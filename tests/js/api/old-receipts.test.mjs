// Receipts that the release of numerics version 1 wrote, each with its model.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';
import { readCase } from '../../support/cases.mjs';
import { toFeeds } from '../../support/values.mjs';
import { expectError, targets } from './support.mjs';

const stored = new Map(
  readFileSync(join(root, 'tests/golden/receipts-numerics-1.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .map(({ name, ...entry }) => [name, entry]),
);

describe.each(targets)('%s', (_, { Tensor, verifyReceipt }) => {
  function verify(name, edit = (receipt) => receipt) {
    const { model, receipt, inputsOf } = stored.get(name);
    const inputs = inputsOf ? toFeeds(readCase(inputsOf).dataSets[0].inputs, Tensor) : {};
    expect(receipt.numerics.version).toBe(1);
    return verifyReceipt(Buffer.from(model, 'base64'), edit(receipt), { inputs });
  }

  test.each([...stored.keys()].filter((name) => name.startsWith('unchanged-')))(
    '%s holds',
    async (name) => expect(await verify(name)).toEqual([]),
  );

  test.each([
    ['arm-relaxed-dot-code-128', 'MatMulInteger', 'exact in WebAssembly on ARM'],
    ['attention-external-cache-causal', 'Attention', 'end at the last valid key'],
    ['cast-whole-float-to-string', 'Cast', 'without exponent'],
    ['gemm-beta-zero-ignores-c', 'Gemm', 'does not read C'],
    ['loop-count-only-honours-break', 'Loop', 'ends when its body gives false'],
    ['loop-index-declared-as-vector', 'Loop', 'the rank that its body declares'],
    ['maxpool-kernel-larger-than-input', 'MaxPool', 'gives one output'],
    ['mha-causal-single-query', 'MultiHeadAttention', 'sees all keys'],
    ['random-same-name', 'RandomNormal', 'draw their own numbers'],
    ['range-float-length', 'Range', 'computed in float64'],
    ['resize-align-corners-fractional-scale', 'Resize', 'ends on the last input'],
    ['resize-same-size-is-a-copy', 'Resize', 'is a copy'],
    ['scalar-input-fed-one-element', "input 'x'", 'keeps that shape'],
    ['squeeze-empty-axes-fed', 'Squeeze', 'every axis of size 1'],
  ])('%s names its correction', async (name, place, rule) => {
    const differences = await verify(name);
    expect(differences).not.toEqual([]);
    for (const { message } of differences) {
      expect(message).toMatch(new RegExp(`Numerics version 2 corrects ${place}[^:]*: .*${rule}`));
    }
  });

  test('a run that fails only since a correction names it too', () =>
    expectError(verify('scalar-now-fails'), 'SHAPE_MISMATCH', "version 2 corrects input 'x'"));

  test('a mismatch stays bare if no correction can explain it', async () => {
    const forged = (receipt) => ({ ...receipt, fingerprint: '0' });
    const ofToday = (receipt) => ({ ...receipt, numerics: { ...receipt.numerics, version: 2 } });
    const differences = [
      ...(await verify('unchanged-abs', forged)),
      ...(await verify('range-float-length', ofToday)),
    ];
    expect(differences.map(({ part }) => part)).toEqual(['fingerprint', 'value', 'output']);
    for (const { message } of differences) expect(message).not.toMatch(/corrects/);
  });
});
