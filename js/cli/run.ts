import { dirname, relative, sep } from 'node:path';
import type { Receipt } from '../api/receipts.js';
import { table } from '../base/text.js';
import { describeRange, describeShape, preview } from '../files/describe.js';
import { stringify } from '../files/json.js';
import type { NamedValues, Value } from '../wire/values.js';
import { type Command, UsageError, inputOptions, targetOptions } from './arguments.js';
import { type Inputs, allInputs, withInputHint } from './inputs.js';
import { Job, type OutputFile } from './job.js';
import { outputFiles } from './outputs.js';
import { withProgress } from './progress.js';

async function runPlainly(
  job: Job,
  inputs: NamedValues,
): Promise<{ outputs: NamedValues; receipt?: Receipt }> {
  const session = await job.load();
  return { outputs: await withProgress('Running', () => session.run(inputs)) };
}

/** With the inputs' files in it, `verify` needs no more than the receipt. */
function receiptFile(path: string, receipt: Receipt, { paths }: Inputs): OutputFile {
  for (const [name, file] of paths) {
    receipt.inputs[name].file = relative(dirname(path), file).replaceAll(sep, '/');
  }
  return { path, content: () => stringify(receipt) };
}

function summarize(job: Job, values: NamedValues, paths: ReadonlyMap<string, string>): object[] {
  return Object.entries(values as Record<string, Value>).map(([name, value]) => ({
    name,
    ...(value && 'dims' in value
      ? { type: value.type, shape: value.dims }
      : { type: describeShape(value) }),
    preview: preview(job.engine, value),
    file: paths.get(name) ?? null,
  }));
}

export const run: Command = {
  summary: 'Run a model, and print its outputs and their fingerprint',
  details: 'Inputs that are not given are seeded random values.',
  options: {
    ...inputOptions,
    ...targetOptions,
    output: { value: 'FOLDER', short: 'o', help: 'Write each output there as .npy' },
    receipt: { value: 'FILE', help: 'Write a receipt, for `isonnx verify`' },
    'hash-values': { help: "Put a hash of each node's outputs in the receipt" },
  },
  async run(args) {
    const [folder, receiptPath] = [args.text('output'), args.text('receipt')];
    if (args.has('hash-values') && !receiptPath)
      throw new UsageError('--hash-values needs --receipt');
    const job = await Job.start(args);
    const inputs = await allInputs(job, args);
    if (receiptPath) await job.checkWritable(receiptPath);

    const options = { ...job.options, hashValues: args.has('hash-values') };
    const work = receiptPath
      ? withProgress('Running', () => job.api.runWithReceipt(job.model, inputs.values, options))
      : runPlainly(job, inputs.values);
    const { outputs, receipt } = await withInputHint<Awaited<typeof work>>(inputs, work);
    const files = folder === undefined ? [] : [...(await outputFiles(job, folder, outputs))];
    const receipts = receiptPath && receipt ? [receiptFile(receiptPath, receipt, inputs)] : [];
    await job.write(...files.map(([, file]) => file), ...receipts);
    const paths = new Map(files.map(([name, { path }]) => [name, path]));

    const fingerprint = await job.api.fingerprint(outputs);
    const rows = Object.entries(inputs.values).map(([name, value]) => {
      const source = inputs.paths.get(name) ?? `random, seed ${job.options.seed ?? 0}`;
      return ['Input', `${name}: ${describeShape(value as Value)}, ${source}`];
    });
    for (const [name, value] of Object.entries(outputs as Record<string, Value>)) {
      const place = paths.has(name) ? `, written to ${paths.get(name)}` : '';
      rows.push(['Output', `${name}: ${describeShape(value)}${place}`]);
      for (const detail of [preview(job.engine, value), describeRange(job.engine, value)]) {
        if (detail) rows.push(['', `  ${detail}`]);
      }
    }
    rows.push(['Target', job.target], ['Fingerprint', fingerprint]);
    if (receiptPath) rows.push(['Receipt', receiptPath]);
    return {
      lines: table(rows, 'll'),
      json: {
        target: job.target,
        inputs: summarize(job, inputs.values, inputs.paths),
        outputs: summarize(job, outputs, paths),
        fingerprint,
      },
    };
  },
};
