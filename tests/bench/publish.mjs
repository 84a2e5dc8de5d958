// `npm run bench:publish`: runs all the races of docs/performance.md, and writes their tables there.
import { readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { root } from '../../tools/lib/cache.mjs';
import { ensurePackages } from '../../tools/lib/npm.mjs';
import { main, run } from '../../tools/lib/process.mjs';
import { listCases } from '../support/cases.mjs';
import { chartOf } from './chart.mjs';
import { RESULTS, prepare, race } from './races.mjs';
import { fillPage, tablesOf } from './tables.mjs';

const ROUNDS = 4;
const HOSTS = 'tests/js/hosts';

const hasAvx512 = () => readFileSync('/proc/cpuinfo', 'utf8').includes('avx512f');

/** Bun has Safari's engine. Its processes and Node's cannot talk, so it holds the race itself. */
function raceInJavaScriptCore() {
  const bun = join(root, HOSTS, `node_modules/@oven/bun-linux-${process.arch}/bin/bun`);
  const saved = join(RESULTS, 'jsc.json');
  const options = ['--suite', 'check', '--target', 'wasm', '--rounds', '2', '--save', saved];
  run(bun, [join(root, 'tests/bench/race.mjs'), ...options]);
  return JSON.parse(readFileSync(saved, 'utf8')).wasm;
}

async function runRaces() {
  const [models, operators] = [listCases('check'), listCases('operators')];
  const pairs = models.filter((name) => name.endsWith('-qdq'));
  const hold = (target, names, options) =>
    race(target, names, { rounds: ROUNDS, against: ['peer'], ...options });
  const native = await hold('native', models, { against: ['peer', 'openvino'] });
  return {
    native,
    // Without AVX-512, that race has just been run.
    avx2: hasAvx512()
      ? await hold('native', models, { against: ['openvino'], instructionSet: 'avx2' })
      : native,
    threads: await hold('native', models, { threads: 2 }),
    converted: await hold('native', pairs, { toInteger: true }),
    wasm: await hold('wasm', models),
    jsc: raceInJavaScriptCore(),
    nativeOperators: await hold('native', operators),
    wasmOperators: await hold('wasm', operators),
  };
}

await main(async () => {
  await prepare({ suite: ['check', 'operators'], target: [], against: ['peer', 'openvino'] });
  await ensurePackages(HOSTS);
  console.log(`${cpus()[0].model}, Node ${process.versions.node}`);
  const races = await runRaces();
  writeFileSync(join(RESULTS, 'published.json'), JSON.stringify(races));
  if (process.exitCode) throw new Error('a case failed, and no table may leave one out');

  fillPage(join(root, 'docs/performance.md'), tablesOf(races));
  writeFileSync(join(root, 'docs/performance.svg'), chartOf(races));
});
