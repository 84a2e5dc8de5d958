// Measures one case on several runtimes, which take turns.
import { fileURLToPath } from 'node:url';
import { readCase } from '../support/cases.mjs';
import { difference } from '../support/compare.mjs';
import { startWorker } from '../support/worker.mjs';
import { startPageContender } from './page-contender.mjs';

const METHODS = ['load', 'feed', 'time', 'profile', 'peakMemory'];
const WARM_UP_TURNS = 3; // V8 swaps in optimized WebAssembly only between calls.
const TURN_MS = 100;
const RELOADS = 2;
const SMALL_MODEL = fileURLToPath(new URL('../../examples/digits/model.onnx', import.meta.url));

async function inTurn(contenders, action) {
  const results = [];
  for (const contender of contenders) results.push(await action(contender));
  return results;
}

async function fastestOf(rounds, contenders, action, first = contenders.map(() => Infinity)) {
  let fastest = first;
  for (let round = 0; round < rounds; round++) {
    const times = await inTurn(contenders, action);
    fastest = fastest.map((time, side) => Math.min(time, times[side]));
  }
  return fastest;
}

/**
 * Each figure has an entry for each side. The first side's outputs must be right.
 * @returns {Promise<{runs: {input: string, ms: number[], operations: number, profile?: object[]}[],
 *   loadMs: number[], peakMiB: number[]}>}
 */
export async function measure(name, sides, options) {
  const { model, dataSets, tolerance } = readCase(name);
  const url = new URL('contender.mjs', import.meta.url);
  const contenders = await inTurn(sides, (side) =>
    side.inPage ? startPageContender(side) : startWorker(url, METHODS, { setupArgs: [side] }),
  );
  const load = (contender) => contender.load(model);
  const turn = (contender) => contender.time(TURN_MS);
  try {
    // So that starting the runtime does not count as loading a model.
    await inTurn(contenders, (contender) => contender.load(SMALL_MODEL));
    const firstLoads = await inTurn(contenders, load);
    const runs = [];
    for (const { inputs, outputs } of dataSets) {
      const [ours] = await inTurn(contenders, (contender) => contender.feed(inputs));
      const problem = difference(ours, outputs, tolerance);
      if (problem) throw new Error(`wrong result: ${problem}`);
      await fastestOf(WARM_UP_TURNS, contenders, turn);
      runs.push({
        input: Object.values(inputs)[0].dims.join('×'),
        ms: await fastestOf(options.rounds, contenders, turn),
        operations: (await contenders[0].profile(1)).reduce((sum, row) => sum + row.operations, 0),
        profile: options.profile && (await contenders[0].profile(options.rounds)),
      });
    }
    const peakMiB = await inTurn(contenders, (contender) => contender.peakMemory());
    return { runs, peakMiB, loadMs: await fastestOf(RELOADS, contenders, load, firstLoads) };
  } finally {
    await Promise.all(contenders.map((contender) => contender.end()));
  }
}
