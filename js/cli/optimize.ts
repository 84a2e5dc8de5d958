import type { Command } from './arguments.js';
import { Job } from './job.js';
import { operatorChanges } from './operator-changes.js';
import { withProgress } from './progress.js';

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

    const { lines, before, after } = await operatorChanges(job, bytes);
    return {
      lines: [...lines, '', `Saved ${path}`],
      json: { file: path, bytes: bytes.length, before, after },
    };
  },
};
