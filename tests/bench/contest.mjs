// One runtime with one model. This runs in Node and in a page.
import { toFeeds, toPlain } from '../support/values.mjs';

/** Repeats a tensor along an axis. */
function repeated({ type, data, dims }, axis, times) {
  if (axis < 0 || times === 1) return { type, data, dims };
  const step = dims.slice(axis).reduce((product, size) => product * size);
  const more = new data.constructor(data.length * times);
  for (let part = 0; part * step < more.length; part++) {
    const first = Math.floor(part / times) * step;
    more.set(data.subarray(first, first + step), part * step);
  }
  return { type, data: more, dims: dims.with(axis, dims[axis] * times) };
}

/** Of two profiles of one model, each node's faster row. */
export const fasterRows = (rows, earlier) =>
  rows.map((row, i) => (earlier?.[i].seconds < row.seconds ? earlier[i] : row));

/** `now` gives milliseconds. */
export function contest(runtime, { threads, instructionSet, batches = 1 }, now) {
  runtime.env.wasm.numThreads = threads;
  const options = { intraOpNumThreads: threads, logSeverityLevel: 3 };
  if ('fingerprint' in runtime) options.instructionSet = instructionSet;
  let session;
  let feeds;

  return {
    /** Returns the milliseconds that loading took. */
    async load(model) {
      await session?.release();
      session = undefined;
      const start = now();
      session = await runtime.InferenceSession.create(model, options);
      return now() - start;
    },

    /** Makes these the inputs of the runs that follow, and returns their outputs. */
    async feed(inputs) {
      const batched = session.inputMetadata.map(({ name, shape }) => {
        const batchAxis = shape.findIndex((size) => typeof size === 'string');
        return [name, repeated(inputs[name], batchAxis, batches)];
      });
      feeds = toFeeds(Object.fromEntries(batched), runtime.Tensor);
      return toPlain(await session.run(feeds));
    },

    /** Runs for about `duration` milliseconds, and returns the fastest run's time. */
    async time(duration) {
      let fastest = Infinity;
      const deadline = now() + duration;
      do {
        const start = now();
        await session.run(feeds);
        fastest = Math.min(fastest, now() - start);
      } while (now() < deadline);
      return fastest;
    },

    /** A row for each node that ran, with its fastest time in `runs` runs. */
    async profile(runs) {
      let fastest;
      const onProfile = (rows) => (fastest = fasterRows(rows, fastest));
      for (let run = 0; run < runs; run++) await session.run(feeds, undefined, { onProfile });
      return fastest;
    },
  };
}
