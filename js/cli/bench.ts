import { chromeTrace, profileTable } from '../api/profile.js';
import { table } from '../base/text.js';
import type { NodeTime } from '../engine/options.js';
import { type Command, UsageError, inputOptions, targetOptions } from './arguments.js';
import { allInputs, withInputHint } from './inputs.js';
import { Job } from './job.js';
import { withProgress } from './progress.js';

/** The milliseconds of each call: `count` of them, or at least three that fill `budget`. */
async function time(
  action: () => Promise<unknown>,
  budget: number,
  count?: number,
): Promise<number[]> {
  const times = [];
  const deadline = performance.now() + budget;
  while (times.length < (count ?? 3) || (!count && performance.now() < deadline)) {
    const began = performance.now();
    await action();
    times.push(performance.now() - began);
  }
  return times;
}

const secondsOf = (rows: NodeTime[]): number => rows.reduce((sum, row) => sum + row.seconds, 0);

export const bench: Command = {
  summary: 'Time a model, and show where the time goes',
  details: 'The profile is the fastest of some further runs, as profiling adds time to each node.',
  options: {
    ...inputOptions,
    ...targetOptions,
    runs: { value: 'N', help: 'How many runs to time (default: as many as take 2 s)' },
    nodes: { value: 'N', help: 'How many of the slowest nodes to list (default: 20)' },
    trace: { value: 'FILE', help: 'Write the profile as a Chrome trace' },
  },
  async run(args) {
    if (args.integer('runs') === 0n) throw new UsageError('--runs must be at least 1');
    const count = args.has('runs') ? Number(args.integer('runs')) : undefined;
    const limit = Number(args.integer('nodes') ?? 20);
    const job = await Job.start(args);
    const inputs = await allInputs(job, args);
    const began = performance.now();
    const session = await job.load();
    const loadMs = performance.now() - began;

    const run = (): Promise<unknown> => session.run(inputs.values);
    await withInputHint(
      inputs,
      withProgress('Warming up', () => time(run, 500, count && 1)),
    );
    const times = (await withProgress('Timing', () => time(run, 2000, count))).sort(
      (a, b) => a - b,
    );
    let profile: NodeTime[] = [];
    const onProfile = (rows: NodeTime[]): void => {
      if (profile.length === 0 || secondsOf(rows) < secondsOf(profile)) profile = rows;
    };
    await withProgress('Profiling', () =>
      time(() => session.run(inputs.values, { onProfile }), 500, count),
    );
    const tracePath = args.text('trace');
    if (tracePath) await job.write({ path: tracePath, content: () => chromeTrace(profile) });

    const { instructionSet, threads } = session.report;
    const [fastestMs, medianMs] = [times[0], times[times.length >> 1]];
    const facts = [
      [
        'Target',
        `${job.target}, ${instructionSet}, ${threads} ${threads === 1 ? 'thread' : 'threads'}`,
      ],
      ['Load', `${loadMs.toFixed(1)} ms`],
      [
        'Run',
        `median ${medianMs.toFixed(3)} ms, fastest ${fastestMs.toFixed(3)} ms, of ${times.length}`,
      ],
    ];
    return {
      lines: [...table(facts, 'll'), '', ...profileTable(profile, limit).split('\n')],
      json: {
        target: job.target,
        instructionSet,
        threads,
        loadMs,
        runs: times.length,
        medianMs,
        fastestMs,
        profile,
      },
    };
  },
};
