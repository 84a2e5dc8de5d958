// Every small case on both targets. test_models varies the native instruction sets and threads.
import { listCases } from '../support/cases.mjs';
import { readGolden } from '../support/golden.mjs';
import { startTarget } from '../support/worker.mjs';

const wasm = startTarget('wasm');
const native = startTarget('native');
afterAll(() => Promise.all([wasm.end(), native.end()]));

const PLAINEST = { graphOptimizationLevel: 'disabled', instructionSet: 'wasm' };

/** Returns the fingerprints that all runs agree on. */
async function checkEverywhere(name) {
  const runs = [native.check(name), wasm.check(name), wasm.check(name, PLAINEST)];
  const results = await Promise.all(runs);
  const { fingerprints } = results[0];
  expect(results).toMatchObject(runs.map(() => ({ problem: '', fingerprints })));
  return fingerprints;
}

describe.each(['backend', 'reported', 'kernels'])('%s', (suite) => {
  const golden = readGolden(suite);
  test.each(listCases(suite))('%s', async (name) => {
    expect(await checkEverywhere(name)).toEqual(golden.get(name));
  });
});

describe.each(['related', 'corrections', 'differential', 'exports'])('%s', (suite) => {
  test.each(listCases(suite))('%s', async (name) => {
    await checkEverywhere(name);
  });
});
