// The tables of docs/generation.md. Native sides: isonnx, the peer, isonnx on two threads.
import { geometricMean } from '../report.mjs';
import { ratio, table, titleOf } from '../tables.mjs';
import { CONTEXTS } from './measure.mjs';

const UNTUNED = 'phi';

const lead = ([ours, peer]) => peer / ours;
const scaling = ([one, , two]) => one / two;
const gigabytes = ({ bytes, ms }, side) => (bytes / ms[side] / 1e6).toFixed(0);
const percent = (share) => `${(100 * share).toFixed(0)}%`;
const byContext = ({ steps }, cell) => steps.map(cell).join(' / ');

function summary({ native, wasm }) {
  const ofSteps = (results, figure) =>
    results.flatMap((result) =>
      result.steps.map((step) => [`${titleOf(result)} at ${step.context}`, figure(step.ms)]),
    );
  const ofModels = (results, key) => results.map((result) => [titleOf(result), lead(result[key])]);
  const rows = {
    'Tokens a second, native over onnxruntime-node': ofSteps(native, lead),
    'Tokens a second, WebAssembly over onnxruntime-web': ofSteps(wasm, lead),
    'A prompt, native': ofModels(native, 'promptMs'),
    'A prompt, WebAssembly': ofModels(wasm, 'promptMs'),
    'Two threads over one, native': ofSteps(native, scaling),
    "The peer's peak memory over ours, native": ofModels(native, 'peakMiB'),
    'The same in WebAssembly': ofModels(wasm, 'peakMiB'),
  };
  const mean = (figures) => ratio(geometricMean(figures.map(([, figure]) => figure)));
  return table(
    ['Figure', 'Geometric mean', 'Phi alone', 'Lowest'],
    Object.entries(rows).map(([title, figures]) => {
      const [name, lowest] = figures.toSorted((a, b) => a[1] - b[1])[0];
      const untuned = figures.filter(([label]) => label.startsWith(UNTUNED));
      return [title, `**${mean(figures)}**`, mean(untuned), `${ratio(lowest)}, ${name}`];
    }),
  );
}

function models(results, hasThreads) {
  const columns = {
    Model: titleOf,
    [`Tokens a second at ${CONTEXTS.join(' / ')}`]: (result) =>
      byContext(result, ({ ms }) => (1000 / ms[0]).toFixed(0)),
    'Over the peer': (result) => byContext(result, ({ ms }) => ratio(lead(ms))),
    'GB/s': (result) => byContext(result, (step) => gigabytes(step, 0)),
    ...(hasThreads && {
      'GB/s, two threads': (result) => byContext(result, (step) => gigabytes(step, 2)),
    }),
    Bookkeeping: (result) => byContext(result, ({ bookkeeping }) => percent(bookkeeping)),
    'Prompt, over the peer': ({ promptMs }) => ratio(lead(promptMs)),
    "Peak MiB, and the peer's": ({ peakMiB }) => peakMiB.slice(0, 2).map(Math.round).join(', '),
  };
  const cellsOf = (result) => Object.values(columns).map((cell) => cell(result));
  return table(Object.keys(columns), results.map(cellsOf));
}

export function tablesOf(races) {
  return {
    summary: summary(races),
    bandwidth: table(['GB/s from memory, one thread', 'Two threads'], [races.bandwidth]),
    native: models(races.native, true),
    wasm: models(races.wasm, false),
    generate: table(
      ['Model', 'Tokens a second', 'With onnxruntime-node', 'Over the peer'],
      races.generate.map(({ name, rates }) => [
        titleOf({ name }),
        ...rates.map((rate) => rate.toFixed(1)),
        ratio(rates[0] / rates[1]),
      ]),
    ),
  };
}
