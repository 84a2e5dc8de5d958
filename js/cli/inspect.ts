import { statSync } from 'node:fs';
import { IsonnxError } from '../base/errors.js';
import { table } from '../base/text.js';
import { describeType } from '../files/describe.js';
import type { ValueMetadata } from '../wire/metadata.js';
import type { Command } from './arguments.js';
import { Job } from './job.js';

function sizeOf(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${['bytes', 'kB', 'MB', 'GB'][power]}`;
}

/** What only loading can tell. */
async function tryLoading(job: Job): Promise<{
  problem: string | null;
  batchDependentNodes: readonly string[] | null;
  advice: readonly string[];
}> {
  try {
    const session = await job.load({ graphOptimizationLevel: 'disabled' });
    await session.release();
    const { batchDependentNodes, advice } = session.report;
    return { problem: null, batchDependentNodes, advice };
  } catch (error) {
    if (!(error instanceof IsonnxError)) throw error;
    return { problem: error.message, batchDependentNodes: null, advice: [] };
  }
}

function describeBatching(nodes: readonly string[] | null): string {
  if (!nodes) return 'unknown';
  if (nodes.length === 0) return 'no operator makes a row depend on its batch';
  const more = nodes.length > 1 ? ` and ${nodes.length - 1} more nodes` : '';
  return `depend on their batch, through '${nodes[0]}'${more}`;
}

export const inspect: Command = {
  summary: 'Show what a model takes, gives and is made of',
  details: 'Exits with 1 if isonnx cannot run it, and says why.',
  options: {},
  async run(args) {
    const job = await Job.start(args);
    const {
      producer,
      irVersion,
      opsets,
      inputs,
      outputs,
      operatorCounts,
      parameters,
      externalBytes,
    } = await job.outline();
    const { problem, batchDependentNodes, advice } = await tryLoading(job);
    const bytes = statSync(job.model).size;
    const facts = [
      ['Size', `${sizeOf(bytes)}, ${parameters.toLocaleString('en')} parameters`],
      ...Object.entries(externalBytes).map(([file, size]) => [
        'External data',
        `${sizeOf(size)} in '${file}'`,
      ]),
      ['Made by', `${producer || 'unknown'}, IR version ${irVersion}`],
      [
        'Opsets',
        Object.entries(opsets)
          .map((opset) => opset.join(' '))
          .join(', '),
      ],
      ['Runs in isonnx', problem ? `no. ${problem}` : 'yes'],
      ['Rows', describeBatching(batchDependentNodes)],
      ...advice.map((text) => ['Advice', text]),
    ];
    const section = (title: string, rows: string[][], alignments: string): string[] => [
      '',
      title,
      ...table(rows, alignments).map((line) => `  ${line}`),
    ];
    const rowOf = (value: ValueMetadata): string[] => [value.name, describeType(value)];
    const counts = Object.entries(operatorCounts).sort((a, b) => b[1] - a[1]);
    return {
      lines: [
        ...table(facts, 'll'),
        ...section('Inputs', inputs.map(rowOf), 'll'),
        ...section('Outputs', outputs.map(rowOf), 'll'),
        ...section(
          'Operators',
          counts.map((row) => row.map(String)),
          'lr',
        ),
      ],
      json: {
        bytes,
        externalBytes,
        parameters,
        producer,
        irVersion,
        opsets,
        supported: !problem,
        problem,
        batchDependentNodes,
        advice,
        inputs,
        outputs,
        operatorCounts,
      },
      hasFinding: problem !== null,
    };
  },
};
