import type { Session } from '../../js/api/session.js';
import type { Engine } from '../../js/engine/engine.js';
import type { NodeTime } from '../../js/engine/options.js';
import { describeRange, describeShape, preview } from '../../js/files/describe.js';
import type { NamedValues, Value } from '../../js/wire/values.js';
import { type Bar, barChart, byId, element, titled } from './dom.js';

const maxBars = 16;
const profileMilliseconds = 300;

/** A short list of scores, such as a classifier's. */
function scoresOf(value: Value): number[] | undefined {
  if (!value || !('dims' in value) || value.type !== 'float32' || value.data.length > maxBars)
    return undefined;
  const scores = Array.from(value.data as Float32Array);
  return scores.length > 1 && scores.every((score) => score >= 0 && score < Infinity)
    ? scores
    : undefined;
}

export function showOutputs(engine: Engine, outputs: NamedValues): void {
  const blocks = Object.entries(outputs as Record<string, Value>).map(([name, value]) => {
    const bars = scoresOf(value)?.map((size, index) => ({
      label: String(index),
      size,
      text: size.toPrecision(3),
    }));
    return element(
      'div',
      {},
      element('p', {}, ...titled(name, describeShape(value))),
      element('p', { className: 'note' }, describeRange(engine, value)),
      bars
        ? barChart(bars, 'numbered')
        : element('p', {}, element('code', {}, preview(engine, value))),
    );
  });
  byId('outputs').replaceChildren(...blocks);
}

function formatTime(seconds: number): string {
  return seconds < 1e-3 ? `${(seconds * 1e6).toFixed(1)} µs` : `${(seconds * 1e3).toFixed(1)} ms`;
}

/** Browsers' clocks are coarse, so a fast model's times are means of many runs. */
export async function showProfile(
  session: Session,
  inputs: NamedValues,
  signal: AbortSignal,
): Promise<void> {
  const totals = new Map<string, number>();
  const onProfile = (rows: NodeTime[]): void => {
    for (const { opType, name, seconds } of rows) {
      const label = `${opType} ${name}`;
      totals.set(label, (totals.get(label) ?? 0) + seconds);
    }
  };
  let runs = 0;
  for (const began = performance.now(); performance.now() - began < profileMilliseconds; runs++) {
    await session.run(inputs, { onProfile, signal });
  }
  const barOf = (label: string, total: number): Bar => ({
    label,
    size: total,
    text: formatTime(total / runs),
  });
  const bars = [...totals].map((row) => barOf(...row)).sort((a, b) => b.size - a.size);
  const sum = (some: Bar[]): number => some.reduce((total, { size }) => total + size, 0);
  const rest = bars.slice(maxBars);
  const others = rest.length > 0 ? [barOf(`${rest.length} other nodes`, sum(rest))] : [];
  byId('time').textContent =
    `${formatTime(sum(bars) / runs)} in all, as the mean of ${runs} ${runs === 1 ? 'run' : 'runs'} after optimizing.`;
  byId('chart').replaceChildren(barChart([...bars.slice(0, maxBars), ...others]));
}
