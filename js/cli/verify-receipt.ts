// `verify` with a receipt.
import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Difference, Receipt, VerifyOptions } from '../api/receipts.js';
import { IsonnxError } from '../base/errors.js';
import { readValues } from '../files/read.js';
import type { NamedValues } from '../wire/values.js';
import { type Arguments, type Report, UsageError } from './arguments.js';
import { givenInputs } from './inputs.js';
import { Job } from './job.js';
import { readOutputs } from './outputs.js';
import { withProgress } from './progress.js';

/** From --input, or else from the files that the receipt names. */
async function findInputs(
  job: Job,
  args: Arguments,
  path: string,
  receipt: Receipt,
): Promise<NamedValues> {
  const entries = Object.entries(receipt.inputs);
  const shapes = new Map(entries.map(([name, { shape }]) => [name, shape ?? []]));
  const values = Object.entries((await givenInputs(job, args, shapes)).values);
  for (const [name, { file, random }] of entries) {
    if (typeof file !== 'string' || values.some(([given]) => given === name)) continue;
    const source = join(dirname(path), file);
    if (statSync(source, { throwIfNoEntry: false })?.isFile()) {
      const found = { name, path: source, bytes: await job.read(source) };
      values.push(...(await readValues(job.engine, found, (await job.outline()).inputs, shapes)));
    } else if (!random) {
      throw new IsonnxError(
        'INVALID_INPUT',
        `input '${name}' is no longer in '${source}'; give it with --input`,
      );
    }
  }
  return Object.fromEntries(values);
}

async function compare(job: Job, args: Arguments, path: string): Promise<Difference[]> {
  const text = new TextDecoder().decode(await job.read(path));
  const check = (options: VerifyOptions): Promise<Difference[]> =>
    withProgress('Verifying', () =>
      job.api.verifyReceipt(job.model, text, { ...job.options, ...options }),
    );
  let evidence: VerifyOptions;
  try {
    const folder = args.text('output');
    evidence = {
      inputs: await findInputs(job, args, path, JSON.parse(text) as Receipt),
      outputs: folder === undefined ? {} : await readOutputs(job, folder),
    };
  } catch (error) {
    // The cause may be a damaged receipt or another model, which the core can name.
    const differences = await check({}).catch((cause: IsonnxError) => {
      throw cause.code === 'INVALID_INPUT' ? error : cause;
    });
    if (differences[0]?.part === 'model') return differences;
    throw error;
  }
  return check(evidence).catch((error: IsonnxError) => {
    if (error.message.endsWith('only its hash')) error.message += ', so give it with --input';
    throw error;
  });
}

export async function verifyReceipt(args: Arguments, path: string): Promise<Report> {
  const recorded = ['shape', 'seed', 'numerics'].find((name) => args.has(name));
  if (recorded) throw new UsageError(`--${recorded} does not go with --receipt, which records it`);
  const job = await Job.start(args);
  const differences = await compare(job, args, path);
  const ok = differences.length === 0;
  const verdict = `The receipt ${ok ? 'holds' : 'does not hold'} on ${job.target}.`;
  return {
    lines: [verdict, ...differences.map(({ message }) => `  ${message}`)],
    json: { ok, target: job.target, differences },
    hasFinding: !ok,
  };
}
