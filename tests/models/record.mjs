// Usage: npm run golden -- [suite...]
// Records the fingerprints of cases that have none. It never changes a recorded one.
import { main } from '../../tools/lib/process.mjs';
import { listCases } from '../support/cases.mjs';
import { GOLDEN_SUITES, readGolden, writeGolden } from '../support/golden.mjs';
import { startTarget } from '../support/worker.mjs';

/** The case's fingerprints. Throws unless they deserve to be golden. */
async function verifiedFingerprints(name, targets, recorded) {
  const [wasm, native] = await Promise.all(targets.map((target) => target.check(name)));
  if (wasm.problem || native.problem) throw new Error(wasm.problem || native.problem);
  if (`${wasm.fingerprints}` !== `${native.fingerprints}`) throw new Error('the targets disagree');
  if (recorded && `${recorded}` !== `${wasm.fingerprints}`) {
    throw new Error(`gives ${wasm.fingerprints}, but ${recorded} is recorded`);
  }
  return wasm.fingerprints;
}

async function record(suite, targets) {
  const table = readGolden(suite);
  const known = table.size;
  for (const name of listCases(suite)) {
    try {
      table.set(name, await verifiedFingerprints(name, targets, table.get(name)));
    } catch (error) {
      console.error(`${name}: ${error.message}`);
      process.exitCode = 1;
    }
  }
  if (table.size > known) writeGolden(suite, table);
  console.log(`${suite}: ${table.size - known} recorded, ${known} kept`);
}

await main(async () => {
  const chosen = process.argv.slice(2);
  const unknown = chosen.find((suite) => !GOLDEN_SUITES.includes(suite));
  if (unknown) throw new Error(`'${unknown}' is not one of ${GOLDEN_SUITES.join(', ')}`);
  const suites = chosen.length ? chosen : GOLDEN_SUITES.filter((suite) => suite !== 'large');
  const targets = [startTarget('wasm'), startTarget('native')];
  try {
    for (const suite of suites) await record(suite, targets);
  } finally {
    await Promise.all(targets.map((target) => target.end()));
  }
});
