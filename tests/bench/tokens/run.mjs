// `npm run bench:tokens -- [pattern]`: races the decoders. All of them fill docs/generation.md.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';
import { main, run } from '../../../tools/lib/process.mjs';
import { casePath, listCases } from '../../support/cases.mjs';
import { PEERS, RESULTS, prepare } from '../races.mjs';
import { fillPage } from '../tables.mjs';
import { measureDecoder } from './measure.mjs';
import { tablesOf } from './tables.mjs';

const GENERATED = ['smollm2-fp32', 'smollm2-q4', 'gpt2-fp32'].map((name) => `decoders/${name}`);

const outputOf = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' }).trim();

function measureBandwidth() {
  run(process.execPath, [join(root, 'tools/build.mjs'), 'native', 'isonnx_bandwidth']);
  return outputOf(join(root, 'build/native/isonnx_bandwidth')).split(' ');
}

async function race(target, names) {
  const ours = { runtime: `isonnx/${target}`, threads: 1 };
  const sides = [ours, { ...ours, runtime: PEERS[target] }];
  if (target === 'native') sides.push({ ...ours, threads: 2 });
  const results = [];
  for (const name of names) {
    results.push(await measureDecoder(name, sides));
    const times = results.at(-1).steps.map(({ ms }) => ms.map((time) => time.toFixed(1)).join('/'));
    console.log(`${target} ${name}: ${times.join(', ')} ms`);
  }
  return results;
}

function generate(name) {
  const script = join(import.meta.dirname, 'generate.mjs');
  const rateOf = (runtime) =>
    Number(outputOf(process.execPath, script, runtime, '1', casePath(name)));
  return { name, rates: ['isonnx/native', PEERS.native].map(rateOf) };
}

await main(async () => {
  const [pattern] = process.argv.slice(2);
  await prepare({ suite: ['decoders'], target: [], against: ['peer'] });
  const names = listCases('decoders').filter((name) => name.match(pattern));
  if (!names.length) throw new Error(`no decoder matches ${pattern}`);
  console.log(`${cpus()[0].model}, Node ${process.versions.node}`);
  const races = {
    bandwidth: measureBandwidth(),
    generate: GENERATED.filter((name) => names.includes(name)).map(generate),
    native: await race('native', names),
    wasm: await race('wasm', names),
  };
  writeFileSync(join(RESULTS, 'tokens.json'), JSON.stringify(races));
  const tables = tablesOf(races);
  console.log(Object.values(tables).join('\n\n'));
  if (pattern === undefined) fillPage(join(root, 'docs/generation.md'), tables);
});
