// Measures one decoder on several runtimes, which take turns.
import { readFileSync } from 'node:fs';
import { casePath } from '../../support/cases.mjs';
import { startWorker } from '../../support/worker.mjs';

export const CONTEXTS = [64, 1024, 4096];
const PROMPT = 512;
const METHODS = ['warmUp', 'startAt', 'steps', 'prompt', 'profile', 'peakMemory'];
const [TURNS, STEPS] = [3, 3];

function limitOf(name) {
  const config = JSON.parse(readFileSync(casePath(`${name}/config.json`)));
  if (config.model_type === 't5') return Infinity;
  return config.max_target_positions ?? config.max_position_embeddings ?? config.n_positions;
}

/** Quantized activations turn small differences into larger ones, so this only finds nonsense. */
function checkAgreement([ours, ...others]) {
  const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);
  for (const theirs of others) {
    const cosine = dot(ours, theirs) / Math.sqrt(dot(ours, ours) * dot(theirs, theirs));
    if (!(cosine > 0.95)) throw new Error(`the logits disagree: their cosine is ${cosine}`);
  }
}

/** Times and sizes have an entry for each side. The first side is profiled. */
export async function measureDecoder(name, sides) {
  const url = new URL('contender.mjs', import.meta.url);
  const contenders = sides.map((side) =>
    startWorker(url, METHODS, { setupArgs: [side, casePath(name)] }),
  );
  async function inTurn(method, ...args) {
    const results = [];
    for (const contender of contenders) results.push(await contender[method](...args));
    return results;
  }
  async function fastestOf(turns, ...call) {
    const all = [];
    while (all.length < turns) all.push(await inTurn(...call));
    return sides.map((_, side) => Math.min(...all.map((times) => times[side])));
  }

  try {
    checkAgreement(await inTurn('warmUp'));
    const limit = limitOf(name);
    const promptMs = await fastestOf(2, 'prompt', Math.min(PROMPT, limit));
    const steps = [];
    for (const context of CONTEXTS.filter((length) => length <= limit)) {
      // The last profiled step fills the context.
      await inTurn('startAt', context - 1 - (TURNS + 1) * STEPS);
      const ms = await fastestOf(TURNS, 'steps', STEPS);
      steps.push({ context, ms, ...(await contenders[0].profile(STEPS)) });
    }
    return { name, steps, promptMs, peakMiB: await inTurn('peakMemory') };
  } finally {
    await Promise.all(contenders.map((contender) => contender.end()));
  }
}
