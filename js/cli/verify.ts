import { availableParallelism } from 'node:os';
import { IsonnxError } from '../base/errors.js';
import { table } from '../base/text.js';
import type { SessionOptions } from '../engine/options.js';
import {
  type Arguments,
  type Command,
  type Report,
  UsageError,
  inputOptions,
  targetOptions,
} from './arguments.js';
import { type Inputs, allInputs, withInputHint } from './inputs.js';
import { Job, targetNames } from './job.js';
import { withProgress } from './progress.js';
import { verifyReceipt } from './verify-receipt.js';

interface Setting {
  readonly instructionSet?: string;
  readonly level: 'all' | 'disabled';
  readonly threads: number;
}

type Row = Setting & { readonly target: string; readonly fingerprint: string };

async function settingsOf(job: Job): Promise<Setting[]> {
  const levels = ['all', 'disabled'] as const;
  if (job.target === 'cuda') return levels.map((level) => ({ level, threads: 1 }));
  const most = job.options.intraOpNumThreads || Math.min(availableParallelism(), 16);
  const counts = [...new Set([1, 2, most])];
  const [instructionSet, ...slower] = (await job.api.runtimeInfo()).instructionSets;
  return [
    ...levels.flatMap((level) => counts.map((threads) => ({ instructionSet, level, threads }))),
    ...slower.map((name) => ({ instructionSet: name, level: levels[0], threads: most })),
  ];
}

async function runWith(
  job: Job,
  setting: Setting,
  inputs: Inputs,
): Promise<{ fingerprint: string; refusals: readonly string[] }> {
  const session = await job.api.InferenceSession.create(job.model, {
    ...job.options,
    instructionSet: setting.instructionSet as SessionOptions['instructionSet'],
    graphOptimizationLevel: setting.level,
    intraOpNumThreads: setting.threads,
  });
  try {
    const outputs = await withInputHint(inputs, session.run(inputs.values));
    const refusals = session.report.skippedInstructionSets;
    return { fingerprint: await job.api.fingerprint(outputs), refusals };
  } finally {
    await session.release();
  }
}

async function verifyEverywhere(args: Arguments): Promise<Report> {
  const asked = args.choice('target', targetNames);
  const inputs = await allInputs(await Job.start(args), args);
  const runs: Row[] = [];
  const skipped: { target: string; reason: string }[] = [];
  for (const target of asked ? [asked] : targetNames) {
    let job: Job | undefined;
    try {
      job = await Job.start(args, target);
      const settings = await settingsOf(job);
      for (const [index, setting] of settings.entries()) {
        const work = runWith.bind(null, job, setting, inputs);
        const { fingerprint, refusals } = await withProgress(
          `Running on ${target}, ${index + 1} of ${settings.length}`,
          work,
        );
        runs.push({ target, ...setting, fingerprint });
        for (const reason of index === 0 ? refusals : []) {
          skipped.push({ target: `part of ${target}`, reason });
        }
      }
    } catch (error) {
      const isAbsent =
        error instanceof IsonnxError && (!job || error.code === 'DEVICE_UNAVAILABLE');
      if (asked || !isAbsent) throw error;
      skipped.push({ target, reason: error.message });
    }
  }
  const distinct = new Set(runs.map(({ fingerprint }) => fingerprint)).size;
  const rows = runs.map((row) => [
    row.target,
    row.instructionSet ?? '',
    row.level,
    String(row.threads),
    row.fingerprint,
  ]);
  return {
    lines: [
      ...table([['Target', 'Kernels', 'Level', 'Threads', 'Fingerprint'], ...rows], 'lllrl'),
      '',
      ...skipped.map(({ target, reason }) => `Skipped ${target}. ${reason}`),
      distinct === 1
        ? `All ${runs.length} runs give the same bits.`
        : `The runs give ${distinct} different results.`,
    ],
    json: { ok: distinct === 1, runs, skipped },
    hasFinding: distinct !== 1,
  };
}

export const verify: Command = {
  summary: 'Check a receipt, or check that every target gives the same bits',
  details: `With --receipt, it runs the model again and names what differs.
Without, it runs each available target, optimization level and thread count.
Exits with 1 on a mismatch.`,
  options: {
    receipt: { value: 'FILE', help: 'A receipt from `isonnx run`, the API or the playground' },
    output: {
      value: 'FOLDER',
      short: 'o',
      help: 'Also compare the files from `isonnx run` with the receipt',
    },
    ...inputOptions,
    ...targetOptions,
  },
  async run(args) {
    const receipt = args.text('receipt');
    if (receipt !== undefined) return verifyReceipt(args, receipt);
    if (args.has('output')) throw new UsageError('--output needs --receipt');
    return verifyEverywhere(args);
  },
};
