// `trace --against`: runs a model whose every value is an output, here and in ONNX Runtime.
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type * as Ort from 'onnxruntime-common';
import { IsonnxError, wrapError } from '../base/errors.js';
import { table } from '../base/text.js';
import { describeShape } from '../files/describe.js';
import type { TensorLike } from '../tensors/tensor.js';
import type { NamedValues, Value } from '../wire/values.js';
import type { Report } from './arguments.js';
import type { Job } from './job.js';
import { withProgress } from './progress.js';
import { type Distance, distance } from './ulps.js';

type Mismatch = Partial<Distance> & { readonly description: string };

/** ONNX Runtime's JavaScript packages pass no other kind of value. */
function isCommonTensor(value: Value | undefined): value is TensorLike {
  return /^(float(16|32|64)|u?int(8|16|32|64)|bool|string)$/.test((value as TensorLike)?.type);
}

function loadPeer(name: string): typeof Ort {
  process.env.ORT_DISABLE_TELEMETRY ??= '1';
  let peer: typeof Ort;
  try {
    peer = createRequire(resolve('package.json'))(name) as typeof Ort;
  } catch (cause) {
    const reason = (cause as Error).message.split('\n')[0];
    throw new IsonnxError('UNSUPPORTED', `${reason}; run \`npm install ${name}\` in this folder`, {
      cause,
    });
  }
  if ('verifyReceipt' in peer)
    throw new IsonnxError('UNSUPPORTED', `${name} is overridden by isonnx here`);
  return peer;
}

async function runPeer(
  peer: typeof Ort,
  model: Uint8Array,
  inputs: NamedValues,
  names: string[],
): Promise<Record<string, TensorLike>> {
  const feeds = Object.entries(inputs).map(([name, value]) => {
    if (!isCommonTensor(value))
      throw new Error(`it cannot take input '${name}', which is ${describeShape(value as Value)}`);
    return [
      name,
      new peer.Tensor(value.type as 'float32', value.data as Float32Array, value.dims),
    ] as const;
  });
  // Its log would pass the model's names to the terminal as they are.
  const session = await peer.InferenceSession.create(model, {
    graphOptimizationLevel: 'disabled',
    logSeverityLevel: 4,
  });
  return session.run(Object.fromEntries(feeds), names);
}

function mismatchOf(
  job: Job,
  ours: TensorLike,
  theirs: TensorLike,
  tolerance: number,
): Mismatch | undefined {
  const [shape, theirShape] = [describeShape(ours), describeShape(theirs)];
  if (shape !== theirShape) return { description: `${shape} here, but ${theirShape} there` };
  const found = distance(job.engine, ours, theirs, tolerance);
  if (!found) return undefined;
  const share = `${found.count} of ${ours.data.length} elements, by up to ${found.ulps} ${found.ulps === 1 ? 'ulp' : 'ulps'}`;
  return {
    ...found,
    description: `${share}: element ${found.index} is ${found.ours} here and ${found.theirs} there`,
  };
}

export async function traceAgainst(
  job: Job,
  inputs: NamedValues,
  against: string,
  tolerance: number,
): Promise<Report> {
  const peer = loadPeer(against);
  const { nodes, outputs } = await job.outline();
  const model = await (await job.loader()).rewrite('exposeValues');
  const ours = await withProgress(`Running on ${job.target}`, async () => {
    const session = await job.api.InferenceSession.create(model, job.options);
    return session.run<NamedValues>(inputs).finally(() => session.release());
  });
  const names = Object.keys(ours).filter((name) => isCommonTensor(ours[name]));
  const theirs = await withProgress(`Running on ${against}`, () =>
    runPeer(peer, model, inputs, names),
  ).catch((error) => {
    throw wrapError('UNSUPPORTED', `${against} failed`, error);
  });
  const compare = (name: string): Mismatch | undefined =>
    Object.hasOwn(theirs, name)
      ? mismatchOf(job, ours[name] as TensorLike, theirs[name], tolerance)
      : undefined;

  const values = nodes.flatMap(({ opType, name: node, outputs }) =>
    outputs.map((name) => ({ opType, node: node || name, name })),
  );
  const first = values.find(({ name }) => compare(name));
  const results = outputs
    .filter(({ name }) => names.includes(name))
    .map(({ name }) => ({ name, ...compare(name) }));
  const skipped = Object.keys(ours).length - names.length;
  const within = tolerance > 0 ? ` by more than ${tolerance} ulps` : '';
  const lines = first
    ? [
        `The first to differ from ${against}${within} is ${first.opType} node '${first.node}', in '${first.name}':`,
        `  ${compare(first.name)?.description}`,
        '',
        ...table(
          results.map(({ name, description }) => [`Output '${name}'`, description ?? 'agrees']),
          'll',
        ),
      ]
    : [`None of ${names.length} values differs from ${against}${within}.`];
  if (skipped > 0)
    lines.push(`${skipped} values were not compared, as ${against} cannot return their type.`);
  return {
    lines,
    json: {
      against,
      compared: names.length,
      skipped,
      first: first ? { ...first, ...compare(first.name) } : null,
      outputs: results,
    },
    hasFinding: first !== undefined,
  };
}
