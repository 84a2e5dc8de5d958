// Prints the benchmark's tables.

const SLOWEST_NODES = 12;

const sum = (values) => values.reduce((total, value) => total + value, 0);
const geometricMean = (values) => Math.exp(sum(values.map(Math.log)) / values.length);
const ratioOf = ([ours, theirs]) => theirs / ours;
const printable = (text) => text.replace(/\p{Cc}/gu, '?');

/** Pairs of a key and its items. Node 20 lacks Map.groupBy. */
function groupBy(items, keyOf) {
  const keys = [...new Set(items.map(keyOf))];
  return keys.map((key) => [key, items.filter((item) => keyOf(item) === key)]);
}

function printRow(label, ...cells) {
  console.log((label.padEnd(46) + cells.map((cell) => cell.padStart(18)).join('')).trimEnd());
}

function printFigures(label, figures, digits, unit) {
  const cells = figures.map((figure) => `${figure.toFixed(digits)} ${unit}`);
  printRow(label, ...cells, figures.length > 1 ? ratioOf(figures).toFixed(2) : '');
}

function printProfile(rows) {
  const secondsOf = (group) => sum(group.map((row) => row.seconds));
  const print = (label, seconds) => {
    const share = `${((100 * seconds) / secondsOf(rows)).toFixed(1)}%`;
    printRow(`    ${printable(label)}`, `${(seconds * 1000).toFixed(3)} ms`, share);
  };
  const groups = groupBy(rows, (row) => row.opType);
  for (const [opType, group] of groups.sort((a, b) => secondsOf(b[1]) - secondsOf(a[1]))) {
    print(`${opType} ×${group.length}`, secondsOf(group));
  }
  console.log('    slowest nodes:');
  for (const row of rows.toSorted((a, b) => b.seconds - a.seconds).slice(0, SLOWEST_NODES)) {
    print(`${row.opType} [${row.outputShape}] ${row.name.slice(-16)}`, row.seconds);
  }
}

export function printHeading(runtimes) {
  console.log();
  printRow('', ...runtimes, runtimes.length > 1 ? 'peer / isonnx' : '');
}

export function printCase(name, { runs, loadMs, peakMiB }) {
  console.log(name);
  for (const { input, ms, profile } of runs) {
    printFigures(`  run ${input}`, ms, 3, 'ms');
    if (profile) printProfile(profile);
  }
  printFigures('  load', loadMs, 1, 'ms');
  printFigures('  peak memory', peakMiB, 0, 'MiB');
}

/** Each model counts once, however many inputs it has. */
export function printMeans(results) {
  const columns = {
    run: ({ runs }) => geometricMean(runs.map(({ ms }) => ratioOf(ms))),
    load: ({ loadMs }) => ratioOf(loadMs),
    'peak memory': ({ peakMiB }) => ratioOf(peakMiB),
  };
  for (const [suite, group] of groupBy(results, ({ name }) => name.split('/')[0])) {
    console.log(`${suite}: geometric mean of ${group.length}`);
    for (const [label, ratio] of Object.entries(columns)) {
      printRow(`  ${label}`, '', '', geometricMean(group.map(ratio)).toFixed(2));
    }
  }
}
