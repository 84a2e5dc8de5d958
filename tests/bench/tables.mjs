// The tables of docs/performance.md, from the results of publish.mjs.
import { readFileSync, writeFileSync } from 'node:fs';
import { geometricMean, meanSpeed, ratioOf, speedOf } from './report.mjs';

const SLOW_OPERATOR = 0.6;

export const titleOf = ({ name }) => name.split('/')[1];
export const ratio = (value) => (value > 0 ? value.toFixed(value < 10 ? 2 : 1) : '–');

/** Keeps, beside isonnx's figures, those of one other side: the first, or with -1 the last. */
export function against(results, side = 1) {
  const pair = (figures) => [figures[0], figures.at(side)];
  return results.map(({ name, runs, loadMs, peakMiB }) => ({
    name,
    runs: runs.map(({ ms }) => ({ ms: pair(ms) })),
    loadMs: pair(loadMs),
    peakMiB: pair(peakMiB),
  }));
}

export const table = (headings, rows) =>
  [headings, headings.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');

/** Puts each table under the comment that has its name. */
export function fillPage(page, tables) {
  const text = readFileSync(page, 'utf8').replace(
    /^(<!-- (\w+) -->\n)(\|.*\n)*/gm,
    (_, mark, name) => `${mark}${tables[name]}\n`,
  );
  writeFileSync(page, text);
}

const slowestFirst = (results) =>
  results.filter((result) => speedOf(result) > 0).sort((a, b) => speedOf(a) - speedOf(b));

function summary(races) {
  const rows = {
    'Native, against onnxruntime-node': against(races.native),
    'Native, against the faster of that and OpenVINO': races.native,
    'Native, against onnxruntime-node, two threads each': races.threads,
    'Native, against OpenVINO, both on AVX2': against(races.avx2, -1),
    'WebAssembly, against onnxruntime-web': races.wasm,
    'The same in JavaScriptCore': races.jsc,
    'QDQ models after `convert`, against onnxruntime-node on the originals': races.converted,
    'Single operators, native': races.nativeOperators,
    'Single operators, WebAssembly': races.wasmOperators,
  };
  return table(
    ['Race', 'Geometric mean', 'Ahead in', 'Lowest'],
    Object.entries(rows).map(([title, results]) => {
      const ranked = slowestFirst(results);
      const ahead = ranked.filter((result) => speedOf(result) >= 1);
      const lowest = `${ratio(speedOf(ranked[0]))}, ${titleOf(ranked[0])}`;
      return [
        title,
        `**${ratio(meanSpeed(results))}**`,
        `${ahead.length} of ${ranked.length}`,
        lowest,
      ];
    }),
  );
}

/** `columns` has a heading, some results, and what to print of each. */
function byModel(columns) {
  return table(
    ['Model', ...columns.map(([heading]) => heading)],
    columns[0][1].map((result, row) => [
      titleOf(result),
      ...columns.map(([, results, cellOf]) => cellOf(results[row])),
    ]),
  );
}

const milliseconds = (ms) => String(Number(ms.toPrecision(3)));
const time = ({ runs }) => runs.map(({ ms }) => milliseconds(ms[0])).join(', ');
const speed = (result) => ratio(speedOf(result));

function loading({ native, wasm }) {
  const sides = { Native: against(native), wasm };
  const columns = Object.entries(sides).flatMap(([target, results]) => [
    [`${target} load, ms`, results, ({ loadMs }) => milliseconds(loadMs[0])],
    ['× peer', results, ({ loadMs }) => ratio(ratioOf(loadMs))],
    ['Memory', results, ({ peakMiB }) => ratio(ratioOf(peakMiB))],
  ]);
  const means = Object.values(sides).flatMap((results) => [
    '',
    ...['loadMs', 'peakMiB'].map(
      (key) => `**${ratio(geometricMean(results.map((result) => ratioOf(result[key]))))}**`,
    ),
  ]);
  return `${byModel(columns)}\n| **Geometric mean** | ${means.join(' | ')} |`;
}

function slowOperators(results) {
  const slow = slowestFirst(results).filter((result) => speedOf(result) < SLOW_OPERATOR);
  const lowest = new Map();
  for (const result of slow) {
    const [operator] = titleOf(result).split('-');
    if (!lowest.has(operator)) lowest.set(operator, `${operator} ${speed(result)}`);
  }
  return [slow.length, [...lowest.values()].join(', ')];
}

export const tablesOf = (races) => ({
  summary: summary(races),
  running: byModel([
    ['Native, ms', races.native, time],
    ['× node', against(races.native), speed],
    ['× OpenVINO', against(races.native, -1), speed],
    ['× node, two threads', races.threads, speed],
    ['wasm, ms', races.wasm, time],
    ['× web', races.wasm, speed],
    ['× web, in JavaScriptCore', races.jsc, speed],
  ]),
  loading: loading(races),
  operators: table(
    ['Target', `Rows under ${SLOW_OPERATOR}`, 'Their operators, each with its lowest row'],
    [
      ['Native', ...slowOperators(races.nativeOperators)],
      ['WebAssembly', ...slowOperators(races.wasmOperators)],
    ],
  ),
});
