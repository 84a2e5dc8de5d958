import { type NonFinite, findNonFinite } from '../api/toolbox.js';
import { traceAgainst } from './against.js';
import { type Command, UsageError, inputOptions, targetOptions } from './arguments.js';
import { allInputs, withInputHint } from './inputs.js';
import { Job } from './job.js';
import { withProgress } from './progress.js';

function describe({ opType, node, name, shape, index, element, count }: NonFinite): string {
  const kind = Number.isNaN(element) ? 'NaN' : 'infinity';
  const place = opType
    ? `The first ${kind} comes from ${opType} node '${node}', in '${name}'`
    : `There is ${kind === 'NaN' ? 'a' : 'an'} ${kind} in input '${name}'`;
  const others = count > 1 ? `, and ${count - 1} more` : '';
  return `${place} [${shape.join()}]: element ${index} is ${element}${others}.`;
}

export const trace: Command = {
  summary: 'Find the first node that gives a NaN or an infinity, or differs from ONNX Runtime',
  details: 'Exits with 1 if there is one.',
  options: {
    against: {
      value: 'PACKAGE',
      help: 'onnxruntime-node or onnxruntime-web, as installed in this folder',
    },
    ulps: { value: 'N', help: 'The distance that still counts as equal (default: 0)' },
    ...inputOptions,
    ...targetOptions,
  },
  async run(args) {
    const against = args.choice('against', ['onnxruntime-node', 'onnxruntime-web']);
    if (args.has('ulps') && !against) throw new UsageError('--ulps needs --against');
    const job = await Job.start(args);
    const inputs = await allInputs(job, args);
    if (against) {
      return withInputHint(
        inputs,
        traceAgainst(job, inputs.values, against, Number(args.integer('ulps') ?? 0)),
      );
    }
    const loader = await job.loader();
    const findings = await withInputHint(
      inputs,
      withProgress('Running', () => findNonFinite(loader, inputs.values)),
    );
    return {
      lines: findings.length > 0 ? findings.map(describe) : ['No node gives a NaN or an infinity.'],
      json: { findings },
      hasFinding: findings.length > 0,
    };
  },
};
