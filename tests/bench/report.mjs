// Prints the benchmark's tables.
import { profileTable } from 'isonnx';

const sum = (values) => values.reduce((total, value) => total + value, 0);
export const geometricMean = (values) => Math.exp(sum(values.map(Math.log)) / values.length);
export const ratioOf = ([ours, theirs]) => theirs / ours;

function printRow(label, ...cells) {
  console.log((label.padEnd(46) + cells.map((cell) => cell.padStart(18)).join('')).trimEnd());
}

function printFigures(label, figures, digits, unit) {
  const cells = figures.map((figure) => `${figure.toFixed(digits)} ${unit}`);
  printRow(label, ...cells, figures.length > 1 ? ratioOf(figures).toFixed(2) : '');
}

export function printHeading(title, sides) {
  console.log();
  printRow(title, ...sides, sides.length > 1 ? 'second / first' : '');
}

export function printCase(name, { runs, loadMs, peakMiB }) {
  console.log(name);
  for (const { input, ms, profile } of runs) {
    printFigures(`  run ${input}`, ms, 3, 'ms');
    if (profile) console.log(profileTable(profile).replace(/^/gm, '      '));
  }
  printFigures('  load', loadMs, 1, 'ms');
  if (peakMiB[0]) printFigures('  peak memory', peakMiB, 0, 'MiB');
}

/** Each model counts once, however many inputs it has. */
export function printMeans(results) {
  const columns = {
    run: ({ runs }) => geometricMean(runs.map(({ ms }) => ratioOf(ms))),
    load: ({ loadMs }) => ratioOf(loadMs),
    'peak memory': ({ peakMiB }) => ratioOf(peakMiB),
  };
  console.log(`geometric mean of ${results.length}`);
  for (const [label, ratio] of Object.entries(columns)) {
    const mean = geometricMean(results.map(ratio));
    if (mean) printRow(`  ${label}`, '', '', mean.toFixed(2));
  }
}
