// Races isonnx against its peers, or itself. The sides take turns, and each one's fastest run counts.
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { main } from '../../tools/lib/process.mjs';
import { listCases } from '../support/cases.mjs';
import { OPPONENTS, PEERS, prepare, race } from './races.mjs';

const USAGE = `Usage: npm run bench -- [pattern] [options]

  pattern                 a regular expression for "suite/case" (default: all)
  --suite NAME            where to look (default: real and tuning; also check, operators, large,
                          light and exports). tuning, check and large install PyTorch.
  --target NAME           wasm, native or chromium (default: wasm and native)
  --against NAME          peer (default); openvino; one-thread; ten-batches; or nothing
  --threads N             threads for each runtime (default: 1)
  --rounds N              turns that each runtime takes (default: 5)
  --instruction-set NAME  for isonnx, such as avx2, which also holds OpenVINO to it
  --to-integer            isonnx runs what \`isonnx convert --to-integer\` makes of the model
  --clock NAME            wall (default), or cpu for one thread on a busy machine
  --profile               also print isonnx's time by operator and node; not for the check suite
  --save FILE             write the figures as JSON`;

function readOptions() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      suite: { type: 'string', multiple: true, default: ['real', 'tuning'] },
      target: { type: 'string', multiple: true, default: ['wasm', 'native'] },
      against: { type: 'string', multiple: true, default: ['peer'] },
      threads: { type: 'string', default: '1' },
      rounds: { type: 'string', default: '5' },
      'instruction-set': { type: 'string' },
      'to-integer': { type: 'boolean' },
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
    values.against.every((opponent) => Object.hasOwn(OPPONENTS, opponent)) &&
    ['wall', 'cpu'].includes(values.clock) &&
    !(values.profile && values.suite.includes('check')) &&
    [threads, rounds].every((count) => Number.isInteger(count) && count > 0);
  if (!isValid) throw new Error(`invalid arguments\n\n${USAGE}`);
  const { 'instruction-set': instructionSet, 'to-integer': toInteger } = values;
  return { ...values, threads, rounds, pattern: positionals[0] ?? '', instructionSet, toInteger };
}

await main(async () => {
  const options = readOptions();
  if (options.help) return console.log(USAGE);
  await prepare(options);
  const names = options.suite.flatMap(listCases).filter((name) => name.match(options.pattern));
  if (!names.length) throw new Error(`no case in ${options.suite} matches ${options.pattern}`);
  console.log(`${cpus()[0].model}, Node ${process.versions.node}, threads: ${options.threads}`);
  const results = {};
  for (const target of options.target) results[target] = await race(target, names, options);
  if (options.save) writeFileSync(options.save, JSON.stringify(results));
});
