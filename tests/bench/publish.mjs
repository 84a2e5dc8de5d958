// `npm run bench:publish`: runs all the races of docs/performance.md, and writes their tables there.
import { readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { root } from '../../tools/lib/cache.mjs';
import { main } from '../../tools/lib/process.mjs';
import { listCases } from '../support/cases.mjs';
import { chartOf } from './chart.mjs';
import { RESULTS, prepare, race } from './races.mjs';
import { tablesOf } from './tables.mjs';

const ROUNDS = 4;

const hasAvx512 = () => readFileSync('/proc/cpuinfo', 'utf8').includes('avx512f');

async function runRaces() {
  const [models, operators] = [listCases('check'), listCases('operators')];
  const pairs = models.filter((name) => name.endsWith('-qdq'));
  const run = (target, names, options) =>
    race(target, names, { rounds: ROUNDS, against: ['peer'], ...options });
  const native = await run('native', models, { against: ['peer', 'openvino'] });
  return {
    native,
    // Without AVX-512, that race has just been run.
    avx2: hasAvx512()
      ? await run('native', models, { against: ['openvino'], instructionSet: 'avx2' })
      : native,
    threads: await run('native', models, { threads: 2 }),
    converted: await run('native', pairs, { toInteger: true }),
    wasm: await run('wasm', models),
    jsc: await run('jsc', models),
    nativeOperators: await run('native', operators),
    wasmOperators: await run('wasm', operators),
  };
}

await main(async () => {
  await prepare({ suite: ['check', 'operators'], target: ['jsc'], against: ['peer', 'openvino'] });
  console.log(`${cpus()[0].model}, Node ${process.versions.node}`);
  const races = await runRaces();
  writeFileSync(join(RESULTS, 'published.json'), JSON.stringify(races));
  if (process.exitCode) throw new Error('a case failed, and no table may leave one out');

  const page = join(root, 'docs/performance.md');
  const tables = tablesOf(races);
  const text = readFileSync(page, 'utf8').replace(
    /^(<!-- (\w+) -->\n)(\|.*\n)*/gm,
    (_, mark, name) => `${mark}${tables[name]}\n`,
  );
  writeFileSync(page, text);
  writeFileSync(join(root, 'docs/performance.svg'), chartOf(races));
});
