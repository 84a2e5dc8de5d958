// Turns --input and --shape into a model's inputs.
import { existsSync } from 'node:fs';
import { IsonnxError } from '../base/errors.js';
import { describeShape, parseShape } from '../files/describe.js';
import { readValues } from '../files/read.js';
import type { TensorLike } from '../tensors/tensor.js';
import type { ValueMetadata } from '../wire/metadata.js';
import type { NamedValues, Value } from '../wire/values.js';
import { type Arguments, UsageError } from './arguments.js';
import type { Job } from './job.js';

type Shapes = Map<string, readonly number[]>;

export interface Inputs {
  readonly values: NamedValues;
  /** The file of each input that is not random. */
  readonly paths: ReadonlyMap<string, string>;
}

/** Names and paths may both hold "=". */
function splitInput(
  text: string,
  declared: readonly ValueMetadata[],
): { name?: string; path: string } {
  const known = declared.map(({ name }) => name).filter((name) => text.startsWith(`${name}=`));
  const end =
    known.length > 0
      ? Math.max(...known.map(({ length }) => length))
      : existsSync(text)
        ? -1
        : text.indexOf('=');
  return end < 0 ? { path: text } : { name: text.slice(0, end), path: text.slice(end + 1) };
}

function readShapes(args: Arguments, declared: readonly ValueMetadata[]): Shapes {
  const entries = args.all('shape').map((text) => {
    const end = text.lastIndexOf('=');
    const name =
      end < 0 && declared.length === 1 ? declared[0].name : text.slice(0, Math.max(end, 0));
    const shape = parseShape(text.slice(end + 1));
    if (!name || !shape)
      throw new UsageError(`--shape must look like NAME=1x3x224x224, not '${text}'`);
    return [name, shape] as const;
  });
  return new Map(entries);
}

/** The inputs that --input names. */
export async function givenInputs(job: Job, args: Arguments, shapes: Shapes): Promise<Inputs> {
  const { inputs: declared } = await job.outline();
  const values = new Map<string, Value>();
  const paths = new Map<string, string>();
  for (const text of args.all('input')) {
    const { name, path } = splitInput(text, declared);
    const file = { name, path, bytes: await job.read(path) };
    for (const [input, value] of await readValues(job.engine, file, declared, shapes)) {
      if (values.has(input)) throw new UsageError(`input '${input}' is given more than once`);
      values.set(input, value);
      paths.set(input, path);
    }
  }
  return { values: Object.fromEntries(values), paths };
}

/** Those, and random values for the others. */
export async function allInputs(job: Job, args: Arguments): Promise<Inputs> {
  const { inputs: inputMetadata } = await job.outline();
  const shapes = readShapes(args, inputMetadata);
  const { values: given, paths } = await givenInputs(job, args, shapes);
  for (const [name, shape] of shapes) {
    if (!paths.has(name) || String((given[name] as TensorLike)?.dims) === String(shape)) continue;
    const found = describeShape(given[name] as Value);
    throw new IsonnxError(
      'INVALID_INPUT',
      `'${paths.get(name)}' holds ${found}, but --shape says [${shape.join()}]`,
    );
  }
  const options = { given, shapes: Object.fromEntries(shapes), seed: job.options.seed };
  return { values: await job.api.randomInputs({ inputMetadata }, options), paths };
}

/** Explains a failure that a guessed shape or a random value may have caused. */
export async function withInputHint<T>({ values, paths }: Inputs, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    const random = Object.keys(values).filter((name) => !paths.has(name));
    const codes = ['SHAPE_MISMATCH', 'INDEX_OUT_OF_RANGE', 'INVALID_ARGUMENT', 'DIVISION_BY_ZERO'];
    if (
      error instanceof IsonnxError &&
      codes.includes(error.code) &&
      error.message.includes(' node ') &&
      random.length > 0
    ) {
      const list = random
        .slice(0, 4)
        .map((name) => `'${name}' was random ${describeShape(values[name] as Value)}`);
      error.message += ` (${list.join(', ')}; see --shape and --input)`;
    }
    throw error;
  }
}
