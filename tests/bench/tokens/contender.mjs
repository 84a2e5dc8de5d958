// One runtime with one decoder, in a process of its own.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Decoder } from '../../support/decoder.mjs';
import { requireRuntime } from '../contender.mjs';
import { fasterRows } from '../contest.mjs';

export { peakMemory } from '../contender.mjs';

// V8 optimizes JavaScript and WebAssembly only after some calls.
const WARM_UP = { steps: 40, ms: 700 };
const [WEIGHTED, ATTENTION] = [/MatMul|Gemm/, /Product|Attention/];

let runtime;
let session;
let config;
let decoder;

export async function setup({ runtime: name, threads }, folder) {
  runtime = requireRuntime(name);
  runtime.env.wasm.numThreads = threads;
  const options = { intraOpNumThreads: threads, logSeverityLevel: 3 };
  session = await runtime.InferenceSession.create(join(folder, 'model.onnx'), options);
  config = JSON.parse(readFileSync(join(folder, 'config.json')));
}

async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Returns the first step's logits. */
export async function warmUp() {
  decoder = new Decoder(runtime, session, config);
  const { data } = await decoder.feed([[5]]);
  for (let step = 0, ms = 0; step < WARM_UP.steps && ms < WARM_UP.ms; step++) {
    ms += await timed(() => decoder.feed([[100 + step]]));
  }
  return data;
}

/** Takes one step from a cache of this length, so that the next ones feed the runtime's own. */
export async function startAt(length) {
  decoder.assume(length);
  await decoder.feed([[7]]);
}

/** The mean time of some steps. */
export async function steps(count) {
  const ms = await timed(async () => {
    for (let step = 0; step < count; step++) await decoder.feed([[100 + step]]);
  });
  return ms / count;
}

export function prompt(length) {
  decoder = new Decoder(runtime, session, config);
  return timed(() => decoder.feed([Array.from({ length }, (_, index) => 100 + index * 7)]));
}

/**
 * The bytes that a step's products touch, and the share of its nodes' time that is bookkeeping:
 * all but attention and the results that are as wide as a layer's.
 */
export async function profile(count) {
  let fastest;
  const onProfile = (rows) => (fastest = fasterRows(rows, fastest));
  const { inputNames } = session;
  decoder.session = { inputNames, run: (feeds) => session.run(feeds, { onProfile }) };
  await steps(count);
  decoder.session = session;
  const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
  const widthOf = (row) => row.outputShape.at(-1);
  // Rotary tables come of a small MatMul.
  const layers = fastest.filter((row) => WEIGHTED.test(row.opType) && row.operations > 2 ** 16);
  const widths = new Set(layers.map(widthOf));
  const attention = fastest.filter((row) => ATTENTION.test(row.opType));
  const rest = fastest.filter((row) => !attention.includes(row) && !widths.has(widthOf(row)));
  return {
    bytes: sum([...layers, ...attention], 'bytes'),
    bookkeeping: sum(rest, 'seconds') / sum(fastest, 'seconds'),
  };
}
