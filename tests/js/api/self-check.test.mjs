import { execFileSync } from 'node:child_process';
import { root } from '../../../tools/lib/cache.mjs';
import { casePath } from '../../support/cases.mjs';

const [DOT, ROUNDED_PRODUCT] = ['0x92', '0x91'];

function runWith(from, to) {
  const model = casePath('kernels/byte-product-11-128-codes/model.onnx');
  const args = ['tests/js/api/faulty-engine.mjs', from, to, model];
  return JSON.parse(execFileSync(process.execPath, args, { cwd: root }));
}

test('an engine with a faulty dot product gets the portable kernels, and is told why', () => {
  const sound = runWith(DOT, DOT);
  expect(sound.skippedInstructionSets).toEqual([]);
  expect(runWith(DOT, ROUNDED_PRODUCT)).toMatchObject({
    fingerprint: sound.fingerprint,
    instructionSet: 'wasm',
    instructionSets: ['wasm'],
    skippedInstructionSets: [
      "'wasm-relaxed': on this machine, its 8-bit product did not give the portable code's bits",
    ],
  });
});
