// Measures cases on several runtimes, which take turns.
import { fileURLToPath } from 'node:url';
import { readCase } from '../support/cases.mjs';
import { difference } from '../support/compare.mjs';
import { startWorker } from '../support/worker.mjs';
import { startOpenVinoContender } from './openvino-contender.mjs';
import { startPageContender } from './page-contender.mjs';

const METHODS = ['load', 'feed', 'time', 'profile', 'peakMemory'];
const WARM_UP_TURNS = 3; // V8 swaps in optimized WebAssembly only between calls.
const TURN_MS = { model: 100, operator: 8 };
const RELOADS = 2;
const SMALL_MODEL = fileURLToPath(new URL('../../examples/digits/model.onnx', import.meta.url));

function start(side) {
  if (side.runtime === 'openvino') return startOpenVinoContender(side);
  if (side.inPage) return startPageContender(side);
  return startWorker(new URL('contender.mjs', import.meta.url), METHODS, {
    setupArgs: [side],
  });
}

/** Sides that take turns at one case. A peer that refuses it drops out, and its figures are NaN. */
class Field {
  refusals = [];

  constructor(contenders) {
    this.contenders = contenders;
  }

  async inTurn(action) {
    const results = [];
    for (const [side, contender] of this.contenders.entries()) {
      try {
        results.push(this.refusals[side] ? NaN : await action(contender, side));
      } catch (error) {
        if (side === 0) throw error;
        this.refusals[side] = error.message;
        results.push(NaN);
      }
    }
    return results;
  }

  async fastestOf(rounds, action, fastest = this.contenders.map(() => Infinity)) {
    for (let round = 0; round < rounds; round++) {
      const times = await this.inTurn(action);
      fastest = fastest.map((time, side) => Math.min(time, times[side]));
    }
    return fastest;
  }

  /** The first side's outputs must be right. */
  async timeRuns({ dataSets, tolerance }, turnMs, { rounds, profile }) {
    const turn = (contender) => contender.time(turnMs);
    const [ours] = this.contenders;
    const runs = [];
    for (const { inputs, outputs } of dataSets) {
      const [results] = await this.inTurn((contender) => contender.feed(inputs));
      const problem = difference(results, outputs, tolerance);
      if (problem) throw new Error(`wrong result: ${problem}`);
      await this.fastestOf(WARM_UP_TURNS, turn);
      runs.push({
        input: Object.values(inputs)[0]?.dims.join('×') ?? '',
        ms: await this.fastestOf(rounds, turn),
        profile: profile && (await ours.profile(rounds)),
      });
    }
    return runs;
  }
}

async function withContenders(sides, action) {
  const contenders = [];
  try {
    // A function cannot be sent to another process.
    for (const side of sides) contenders.push(await start({ ...side, rewrite: undefined }));
    return await action(contenders);
  } finally {
    await Promise.all(contenders.map((contender) => contender.end()));
  }
}

/**
 * Gives each side a fresh process. Each figure has an entry for each side. A side's `rewrite`
 * takes the model's path, and gives that of the model that it runs instead.
 * @returns {Promise<{runs: {input: string, ms: number[], profile?: object[]}[],
 *   loadMs: number[], peakMiB: number[]}>}
 */
export function measureModel(name, sides, options) {
  const theCase = readCase(name);
  const models = sides.map(({ rewrite }) => rewrite?.(theCase.model) ?? theCase.model);
  return withContenders(sides, async (contenders) => {
    const field = new Field(contenders);
    const load = (contender, side) => contender.load(models[side]);
    // So that starting the runtime does not count as loading a model.
    await field.inTurn((contender) => contender.load(SMALL_MODEL));
    const firstLoads = await field.inTurn(load);
    const runs = await field.timeRuns(theCase, TURN_MS.model, options);
    const peakMiB = await field.inTurn((contender) => contender.peakMemory());
    return { runs, peakMiB, loadMs: await field.fastestOf(RELOADS, load, firstLoads) };
  });
}

/** Lets `action` measure single operators, for all of which each side keeps one process. */
export function withOperatorBench(sides, options, action) {
  return withContenders(sides, (contenders) =>
    action(async (name) => {
      const theCase = readCase(name);
      const field = new Field(contenders);
      await field.inTurn((contender) => contender.load(theCase.model));
      return { runs: await field.timeRuns(theCase, TURN_MS.operator, options) };
    }),
  );
}
