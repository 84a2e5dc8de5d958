import { type Outline, outline } from '../api/toolbox.js';
import { table } from '../base/text.js';
import type { Command } from './arguments.js';
import { Job } from './job.js';
import { withProgress } from './progress.js';

const nodesIn = ({ operatorCounts }: Outline): number =>
  Object.values(operatorCounts).reduce((sum, count) => sum + count, 0);

export const optimize: Command = {
  summary: 'Save a simplified model that gives the same bits, as standard ONNX',
  details: 'External data moves into the new file.',
  options: {
    output: {
      value: 'FILE',
      short: 'o',
      help: 'Where to save it (default: beside it, as .optimized.onnx)',
    },
    numerics: {
      value: 'PROFILE',
      help: 'The profile to fold constants in: fused (default) or unfused',
    },
    'disable-pass': { value: 'NAME', help: 'Leave out an optimizer pass; repeat for others' },
  },
  async run(args) {
    const job = await Job.start(args);
    const path = args.text('output') ?? job.model.replace(/(\.onnx)?$/i, '.optimized.onnx');
    await job.checkWritable(path);
    const options = { ...job.options, disabledPasses: args.all('disable-pass') };
    const bytes = await withProgress('Optimizing', () => job.api.optimizeModel(job.model, options));
    await job.write({ path, content: () => bytes });

    const [before, after] = [await job.outline(), outline(job.engine, bytes)];
    const [old, now] = [before, after].map(
      ({ operatorCounts }) => new Map(Object.entries(operatorCounts)),
    );
    const changes = [...new Set([...old.keys(), ...now.keys()])]
      .map((name) => [name, old.get(name) ?? 0, now.get(name) ?? 0])
      .filter(([, from, to]) => from !== to);
    const rows = [
      ['Operator', 'Before', 'After'],
      ...changes,
      ['All', nodesIn(before), nodesIn(after)],
    ];
    return {
      lines: [
        ...table(
          rows.map((row) => row.map(String)),
          'lrr',
        ),
        '',
        `Saved ${path}`,
      ],
      json: {
        file: path,
        bytes: bytes.length,
        before: before.operatorCounts,
        after: after.operatorCounts,
      },
    };
  },
};
