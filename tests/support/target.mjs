// Runs cases on one of the package's entry points, in the process that startTarget() starts.
import { createRequire } from 'node:module';
import { readCase } from './cases.mjs';
import { difference } from './compare.mjs';
import { GOLDEN_DIGITS } from './golden.mjs';
import { toFeeds, toPlain } from './values.mjs';

let runtime;

export function setup(target) {
  runtime = createRequire(import.meta.url)(`isonnx/${target}`);
}

async function runCase({ model, dataSets }, options) {
  const defaults = { intraOpNumThreads: 1, runOn: 'caller' };
  const session = await runtime.InferenceSession.create(model, { ...defaults, ...options });
  try {
    const results = [];
    for (const { inputs } of dataSets)
      results.push(await session.run(toFeeds(inputs, runtime.Tensor)));
    return { results, report: session.report };
  } finally {
    await session.release();
  }
}

/** For each data set, where the outputs differ from the reference (or '') and their fingerprint. */
export async function check(name, options) {
  const test = readCase(name);
  const { results, report } = await runCase(test, options);
  const digests = await Promise.all(results.map((outputs) => runtime.fingerprint(outputs)));
  const problems = results.map((got, i) =>
    difference(got, test.dataSets[i].outputs, test.tolerance),
  );
  return {
    problem: problems.find(Boolean) ?? '',
    fingerprints: digests.map((digest) => digest.slice(0, GOLDEN_DIGITS)),
    instructionSet: report.instructionSet,
    threads: report.threads,
  };
}

/** The outputs for each data set. */
export async function outputs(name) {
  return (await runCase(readCase(name))).results.map(toPlain);
}
