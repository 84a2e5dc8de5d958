// Presents the rows that `onProfile` receives.
import { table } from '../base/text.js';
import type { NodeTime } from '../engine/options.js';

type Cost = Pick<NodeTime, 'seconds' | 'operations' | 'bytes'>;

function totalOf(rows: readonly NodeTime[]): Cost {
  const sum = (key: keyof Cost): number => rows.reduce((total, row) => total + row[key], 0);
  return { seconds: sum('seconds'), operations: sum('operations'), bytes: sum('bytes') };
}

const slowestFirst = (a: Cost, b: Cost): number => b.seconds - a.seconds;

/** Time, GFLOP/s and GB/s for each operator, and then for the `limit` slowest nodes. */
export function profileTable(rows: readonly NodeTime[], limit = 20): string {
  const total = totalOf(rows);
  const figures = ({ seconds, operations, bytes }: Cost): string[] => {
    const rate = (count: number): string =>
      count && seconds > 0 ? (count / seconds / 1e9).toFixed(1) : '';
    const share = `${((100 * seconds) / (total.seconds || 1)).toFixed(1)}%`;
    return [(seconds * 1000).toFixed(3), share, rate(operations), rate(bytes)];
  };
  const headings = ['ms', 'Share', 'GFLOP/s', 'GB/s'];
  const operators = [...new Set(rows.map(({ opType }) => opType))].map((opType) => {
    const group = rows.filter((row) => row.opType === opType);
    return { opType, count: String(group.length), ...totalOf(group) };
  });
  const byOperator = [
    ['Operator', 'Nodes', ...headings],
    ...operators.sort(slowestFirst).map((row) => [row.opType, row.count, ...figures(row)]),
    ['All', String(rows.length), ...figures(total)],
  ];
  const slowest = [...rows].sort(slowestFirst).slice(0, limit);
  const byNode = [
    ['Operator', ...headings, 'Output', 'Node'],
    ...slowest.map((row) => [row.opType, ...figures(row), `[${row.outputShape.join()}]`, row.name]),
  ];
  return [...table(byOperator, 'lrrrrr'), '', ...table(byNode, 'lrrrrll')].join('\n');
}

/** JSON in the Trace Event format, for Perfetto and Chrome's Performance panel. */
export function chromeTrace(rows: readonly NodeTime[]): string {
  // A node's row follows those of its subgraphs, and its time leaves theirs out.
  const finished: { start: number; seconds: number }[] = [];
  const traceEvents = rows.map(({ opType, name, startSeconds: start, seconds: own, ...args }) => {
    let seconds = own;
    while ((finished.at(-1)?.start ?? -1) > start) seconds += finished.pop()?.seconds ?? 0;
    finished.push({ start, seconds });
    const times = { ts: start * 1e6, dur: seconds * 1e6 };
    return { name: opType, ph: 'X', pid: 1, tid: 1, ...times, args: { node: name, ...args } };
  });
  return JSON.stringify({ traceEvents, displayTimeUnit: 'ms' });
}
