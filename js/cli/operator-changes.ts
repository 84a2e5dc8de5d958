import { outline } from '../api/toolbox.js';
import { table } from '../base/text.js';
import type { Job } from './job.js';

type Counts = Readonly<Record<string, number>>;

const total = (counts: Counts): number =>
  Object.values(counts).reduce((sum, count) => sum + count, 0);

/** The operator counts of the job's model and of one that was made from it, and a table of both. */
export async function operatorChanges(
  job: Job,
  made: Uint8Array,
): Promise<{ lines: string[]; before: Counts; after: Counts }> {
  const before = (await job.outline()).operatorCounts;
  const after = outline(job.engine, made).operatorCounts;
  const [old, now] = [before, after].map((counts) => new Map(Object.entries(counts)));
  const changes = [...new Set([...old.keys(), ...now.keys()])]
    .map((name) => [name, old.get(name) ?? 0, now.get(name) ?? 0])
    .filter(([, from, to]) => from !== to);
  const rows = [['Operator', 'Before', 'After'], ...changes, ['All', total(before), total(after)]];
  const lines = table(
    rows.map((row) => row.map(String)),
    'lrr',
  );
  return { lines, before, after };
}
