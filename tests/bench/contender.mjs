// One runtime with one model, in a process of its own. Loaded together, ONNX Runtime's packages
// would share a registry, and peak memory would mix.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { toFeeds, toPlain } from '../support/values.mjs';

const SMALL_MODEL = fileURLToPath(new URL('../../examples/digits/model.onnx', import.meta.url));

const CLOCKS = {
  wall: () => performance.now(),
  cpu: () => Object.values(process.cpuUsage()).reduce((sum, part) => sum + part) / 1000,
};

let runtime;
let options;
let now;
let session;
let feeds;

export async function setup(name, { threads, clock, instructionSet }) {
  const isOurs = name.startsWith('isonnx');
  const base = isOurs ? '../../package.json' : './peers/package.json';
  runtime = createRequire(new URL(base, import.meta.url))(name);
  runtime.env.wasm.numThreads = threads;
  options = { intraOpNumThreads: threads, logSeverityLevel: 3, ...(isOurs && { instructionSet }) };
  now = CLOCKS[clock];
  await load(SMALL_MODEL); // So that starting the runtime does not count as loading a model.
}

/** Returns the milliseconds that loading took. */
export async function load(path) {
  await session?.release();
  const start = now();
  session = await runtime.InferenceSession.create(path, options);
  return now() - start;
}

/** Makes these the inputs of the runs that follow, and returns their outputs. */
export async function feed(inputs) {
  feeds = toFeeds(inputs, runtime.Tensor);
  return toPlain(await session.run(feeds));
}

/** Runs for about `duration` milliseconds, and returns the fastest run's time. */
export async function time(duration) {
  let fastest = Infinity;
  const deadline = now() + duration;
  do {
    const start = now();
    await session.run(feeds);
    fastest = Math.min(fastest, now() - start);
  } while (now() < deadline);
  return fastest;
}

/** A row for each node that ran, with its fastest time in `runs` runs. */
export async function profile(runs) {
  let fastest;
  const onProfile = (rows) => {
    fastest = rows.map((row, i) => (fastest?.[i].seconds < row.seconds ? fastest[i] : row));
  };
  for (let run = 0; run < runs; run++) await session.run(feeds, undefined, { onProfile });
  return fastest;
}

/** In MiB. getrusage would not do: its peak includes the parent's size at the fork. */
export function peakMemory() {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]) / 1024;
}
