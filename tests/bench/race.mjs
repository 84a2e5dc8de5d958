// Races isonnx against ONNX Runtime, or itself. The two take turns, and each one's fastest run counts.
import { mkdirSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { root } from '../../tools/lib/cache.mjs';
import { ensureEnvironment } from '../../tools/lib/environments.mjs';
import { ensurePackages } from '../../tools/lib/npm.mjs';
import { main, run } from '../../tools/lib/process.mjs';
import { listCases } from '../support/cases.mjs';
import { measure } from './measure.mjs';
import { printCase, printHeading, printMeans } from './report.mjs';

const USAGE = `Usage: npm run bench -- [pattern] [options]

  pattern                 a regular expression for "suite/case" (default: those of docs/performance.md)
  --suite NAME            where to look (default: real, exports and large; also light and qdq).
                          The first use of large installs PyTorch, and needs 9 GB.
  --target NAME           wasm, native or chromium (default: wasm and native)
  --against NAME          peer (default); one-thread; ten-batches; or nothing
  --threads N             threads for each runtime (default: 1)
  --rounds N              turns that each runtime takes (default: 10)
  --instruction-set NAME  for isonnx, such as avx2
  --clock NAME            wall (default), or cpu for one thread on a busy machine
  --profile               also print isonnx's time by operator and node
  --save FILE             write the figures as JSON, for tests/bench/publish.mjs`;

const PEERS = { wasm: 'onnxruntime-web', native: 'onnxruntime-node', chromium: 'onnxruntime-web' };
const DEFAULT_PATTERN =
  '^(?!exports/|large/)|/trees-lightgbm|/(vit|whisper-encoder|smollm2-genai-q4)$';

/** What differs on the other side. */
const OPPONENTS = {
  peer: (target) => [{ runtime: PEERS[target], label: PEERS[target] }],
  'one-thread': () => [{ threads: 1, label: 'on one thread' }],
  'ten-batches': () => [{ batches: 10, label: 'ten batches' }],
  nothing: () => [],
};

function readOptions() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      suite: { type: 'string', multiple: true, default: ['real', 'exports', 'large'] },
      target: { type: 'string', multiple: true, default: ['wasm', 'native'] },
      against: { type: 'string', default: 'peer' },
      threads: { type: 'string', default: '1' },
      rounds: { type: 'string', default: '10' },
      'instruction-set': { type: 'string' },
      clock: { type: 'string', default: 'wall' },
      profile: { type: 'boolean' },
      save: { type: 'string' },
      help: { type: 'boolean' },
    },
  });
  const [threads, rounds] = [values.threads, values.rounds].map(Number);
  const isValid =
    positionals.length <= 1 &&
    values.target.every((target) => Object.hasOwn(PEERS, target)) &&
    Object.hasOwn(OPPONENTS, values.against) &&
    ['wall', 'cpu'].includes(values.clock) &&
    [threads, rounds].every((count) => Number.isInteger(count) && count > 0);
  if (!isValid) throw new Error(`invalid arguments\n\n${USAGE}`);
  const pattern = positionals[0] ?? DEFAULT_PATTERN;
  return { ...values, threads, rounds, pattern, instructionSet: values['instruction-set'] };
}

async function prepare({ suite, target, against }) {
  if (suite.includes('large')) await ensureEnvironment('exporters');
  run(join(root, 'tests/data/prepare.sh'), suite);
  if (against === 'peer') await ensurePackages('tests/bench/peers');
  if (target.includes('chromium')) await ensurePackages('tests/js/hosts');
}

async function raceTarget(target, names, options) {
  const { threads, clock, instructionSet } = options;
  const inPage = target === 'chromium';
  const runtime = `isonnx/${inPage ? 'wasm' : target}`;
  const ours = { runtime, label: runtime, inPage, threads, clock, instructionSet };
  const sides = [ours, ...OPPONENTS[options.against](target).map((side) => ({ ...ours, ...side }))];
  printHeading(
    inPage ? 'In Chromium' : '',
    sides.map(({ label }) => label),
  );
  const results = [];
  for (const name of names) {
    try {
      results.push({ name, ...(await measure(name, sides, options)) });
      printCase(name, results.at(-1));
    } catch (error) {
      console.log(`${name} failed: ${error.message}`);
      process.exitCode = 1;
    }
  }
  if (sides.length > 1) printMeans(results);
  return results;
}

await main(async () => {
  const options = readOptions();
  if (options.help) return console.log(USAGE);
  process.env.ORT_DISABLE_TELEMETRY = '1';
  await prepare(options);
  const names = options.suite.flatMap(listCases).filter((name) => name.match(options.pattern));
  if (!names.length) throw new Error(`no case in ${options.suite} matches ${options.pattern}`);
  console.log(`${cpus()[0].model}, Node ${process.versions.node}, threads: ${options.threads}`);
  const results = {};
  for (const target of options.target) results[target] = await raceTarget(target, names, options);
  if (!options.save) return;
  mkdirSync(dirname(options.save), { recursive: true });
  writeFileSync(
    options.save,
    JSON.stringify(results, (key, value) => (key === 'profile' ? undefined : value)),
  );
});
