// Prints the benchmark's tables.
import { profileTable } from 'isonnx';

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Passes over the figures that a peer could not give. */
export function geometricMean(values) {
  const known = values.filter((value) => value > 0);
  return Math.exp(sum(known.map(Math.log)) / known.length);
}

/** The fastest other side's figure over the first's. */
export function ratioOf([ours, ...others]) {
  const known = others.filter((figure) => figure > 0);
  return known.length > 0 ? Math.min(...known) / ours : NaN;
}

/** A model counts once, however many inputs it has. */
export const speedOf = ({ runs }) => geometricMean(runs.map(({ ms }) => ratioOf(ms)));

/** An operator counts once too, however many rows it has. */
export function meanSpeed(results) {
  const groups = new Map();
  for (const result of results) {
    const key = /^operators\/[^-]+/.exec(result.name)?.[0] ?? result.name;
    groups.set(key, [...(groups.get(key) ?? []), speedOf(result)]);
  }
  return geometricMean([...groups.values()].map(geometricMean));
}

function printRow(label, ...cells) {
  console.log((label.padEnd(52) + cells.map((cell) => cell.padStart(18)).join('')).trimEnd());
}

function printFigures(label, figures, digits, unit) {
  const cells = figures.map((figure) => (figure > 0 ? `${figure.toFixed(digits)} ${unit}` : '-'));
  printRow(label, ...cells, ratioOf(figures) > 0 ? ratioOf(figures).toFixed(2) : '');
}

export function printHeading(title, sides) {
  console.log();
  printRow(title, ...sides, sides.length > 1 ? 'other / first' : '');
}

export function printCase(name, { runs, loadMs, peakMiB }) {
  if (loadMs) console.log(name);
  for (const { input, ms, profile } of runs) {
    printFigures(loadMs ? `  run ${input}` : name, ms, 3, 'ms');
    if (profile) console.log(profileTable(profile).replace(/^/gm, '      '));
  }
  if (loadMs) printFigures('  load', loadMs, 1, 'ms');
  if (peakMiB?.[0]) printFigures('  peak memory', peakMiB, 0, 'MiB');
}

export function printMeans(results) {
  const meanOf = (key) => geometricMean(results.map((result) => ratioOf(result[key] ?? [])));
  const means = { run: meanSpeed(results), load: meanOf('loadMs'), memory: meanOf('peakMiB') };
  console.log(`geometric mean of ${results.length}`);
  for (const [label, mean] of Object.entries(means)) {
    if (mean) printRow(`  ${label}`, '', '', mean.toFixed(2));
  }
}
