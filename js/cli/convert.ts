import { table } from '../base/text.js';
import { describeShape } from '../files/describe.js';
import type { NamedValues, Value } from '../wire/values.js';
import { type Command, UsageError, inputOptions } from './arguments.js';
import { allInputs, withInputHint } from './inputs.js';
import { Job } from './job.js';
import { type Movement, movementsOf } from './movement.js';
import { operatorChanges } from './operator-changes.js';
import { withProgress } from './progress.js';

async function outputsOf(
  job: Job,
  model: string | Uint8Array,
  inputs: NamedValues,
): Promise<NamedValues> {
  const session = await job.api.InferenceSession.create(model, job.options);
  try {
    return await session.run(inputs);
  } finally {
    await session.release();
  }
}

function rowOf({ name, isComparable, values, changed, largest, mean, range }: Movement): string[] {
  if (!isComparable) return [name, 'of another shape, or not numbers'];
  const figures = [largest, mean, range].map((figure) => String(Number(figure.toPrecision(3))));
  return [name, `${changed} of ${values}`, ...figures];
}

export const convert: Command = {
  summary: 'Turn quantize and dequantize pairs into integer operators, which changes the bits',
  details:
    'Runs both models and prints how far the outputs moved. Give real inputs to judge that: ' +
    'those that are not given are seeded random values.',
  options: {
    'to-integer': { help: 'Multiply 8-bit codes, in place of the float32 values they stand for' },
    output: {
      value: 'FILE',
      short: 'o',
      help: 'Where to save it (default: beside it, as .integer.onnx)',
    },
    ...inputOptions,
  },
  async run(args) {
    if (!args.has('to-integer')) throw new UsageError('say what to convert it to: --to-integer');
    const job = await Job.start(args);
    const path = args.text('output') ?? job.model.replace(/(\.onnx)?$/i, '.integer.onnx');
    const inputs = await allInputs(job, args);
    await job.checkWritable(path);
    const bytes = await withProgress('Converting', () =>
      job.api.convertToInteger(job.model, job.options),
    );
    const compare = async (): Promise<Movement[]> =>
      movementsOf(
        job.engine,
        await outputsOf(job, job.model, inputs.values),
        await outputsOf(job, bytes, inputs.values),
      );
    const outputs = await withInputHint(inputs, withProgress('Comparing', compare));
    await job.write({ path, content: () => bytes });

    const { lines, before, after } = await operatorChanges(job, bytes);
    const sources = Object.entries(inputs.values).map(([name, value]) => {
      const source = inputs.paths.get(name) ?? `random, seed ${job.options.seed ?? 0}`;
      return `Input ${name}: ${describeShape(value as Value)}, ${source}`;
    });
    const heading = ['Output', 'Changed', 'Largest move', 'Mean move', 'Range of values'];
    return {
      lines: [
        ...lines,
        '',
        ...sources,
        ...table([heading, ...outputs.map(rowOf)], 'lrrrr'),
        '',
        `Saved ${path}`,
      ],
      json: { file: path, bytes: bytes.length, before, after, outputs },
    };
  },
};
