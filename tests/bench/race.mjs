// Races isonnx against ONNX Runtime. The two take turns, and each one's fastest run counts.
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { ensurePackages } from '../../tools/lib/npm.mjs';
import { main } from '../../tools/lib/process.mjs';
import { listCases } from '../support/cases.mjs';
import { measure } from './measure.mjs';
import { printCase, printHeading, printMeans } from './report.mjs';

const USAGE = `Usage: npm run bench -- [pattern] [options]

  pattern                 a regular expression for "suite/case" (default: real models and trees)
  --suite NAME            where to look (default: real and exports; also light and large)
  --target NAME           wasm or native (default: both)
  --threads N             threads for each runtime (default: 1)
  --rounds N              turns that each runtime takes (default: 10)
  --instruction-set NAME  for isonnx, such as avx2
  --clock NAME            wall (default), or cpu for one thread on a busy machine
  --profile               also print isonnx's time by operator
  --alone                 leave out ONNX Runtime`;

const PEERS = { wasm: 'onnxruntime-web', native: 'onnxruntime-node' };
const DEFAULT_PATTERN = '^(?!exports/)|/trees-';

function readOptions() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      suite: { type: 'string', multiple: true, default: ['real', 'exports'] },
      target: { type: 'string', multiple: true, default: Object.keys(PEERS) },
      threads: { type: 'string', default: '1' },
      rounds: { type: 'string', default: '10' },
      'instruction-set': { type: 'string' },
      clock: { type: 'string', default: 'wall' },
      profile: { type: 'boolean' },
      alone: { type: 'boolean' },
      help: { type: 'boolean' },
    },
  });
  const [threads, rounds] = [values.threads, values.rounds].map(Number);
  const isValid =
    positionals.length <= 1 &&
    values.target.every((target) => Object.hasOwn(PEERS, target)) &&
    ['wall', 'cpu'].includes(values.clock) &&
    [threads, rounds].every((count) => Number.isInteger(count) && count > 0);
  if (!isValid) throw new Error(`invalid arguments\n\n${USAGE}`);
  const pattern = positionals[0] ?? DEFAULT_PATTERN;
  return { ...values, threads, rounds, pattern, instructionSet: values['instruction-set'] };
}

async function raceTarget(target, names, options) {
  const runtimes = options.alone ? [`isonnx/${target}`] : [`isonnx/${target}`, PEERS[target]];
  printHeading(runtimes);
  const results = [];
  for (const name of names) {
    try {
      results.push({ name, ...(await measure(name, runtimes, options)) });
      printCase(name, results.at(-1));
    } catch (error) {
      console.log(`${name} failed: ${error.message}`);
      process.exitCode = 1;
    }
  }
  if (!options.alone) printMeans(results);
}

await main(async () => {
  const options = readOptions();
  if (options.help) return console.log(USAGE);
  process.env.ORT_DISABLE_TELEMETRY = '1';
  const names = options.suite.flatMap(listCases).filter((name) => name.match(options.pattern));
  if (!names.length) throw new Error(`no case in ${options.suite} matches ${options.pattern}`);
  if (!options.alone) await ensurePackages('tests/bench/peers');
  console.log(`${cpus()[0].model}, Node ${process.versions.node}, threads: ${options.threads}`);
  for (const target of options.target) await raceTarget(target, names, options);
});
