// Who races whom, and over which cases.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../tools/lib/cache.mjs';
import { ensureEnvironment } from '../../tools/lib/environments.mjs';
import { ensurePackages } from '../../tools/lib/npm.mjs';
import { run } from '../../tools/lib/process.mjs';
import { measureModel, withOperatorBench } from './measure.mjs';
import { ensureOpenVino } from './openvino-contender.mjs';
import { printCase, printHeading, printMeans } from './report.mjs';

export const RESULTS = join(root, 'build/bench');
export const PEERS = {
  wasm: 'onnxruntime-web',
  native: 'onnxruntime-node',
  chromium: 'onnxruntime-web',
};

/** What differs on the other side. */
export const OPPONENTS = {
  peer: (target) => [{ runtime: PEERS[target], label: PEERS[target] }],
  openvino: (target) => (target === 'native' ? [{ runtime: 'openvino', label: 'OpenVINO' }] : []),
  'one-thread': () => [{ threads: 1, label: 'on one thread' }],
  'ten-batches': () => [{ batches: 10, label: 'ten batches' }],
  nothing: () => [],
};

export async function prepare({ suite, target, against }) {
  process.env.ORT_DISABLE_TELEMETRY = '1';
  mkdirSync(RESULTS, { recursive: true });
  if (['large', 'tuning', 'check', 'decoders'].some((name) => suite.includes(name))) {
    await ensureEnvironment('exporters');
  }
  run(join(root, 'tests/data/prepare.sh'), suite);
  if (against.includes('peer')) await ensurePackages('tests/bench/peers');
  if (against.includes('openvino')) await ensureOpenVino();
  if (target.includes('chromium')) await ensurePackages('tests/js/hosts');
}

function toInteger(model) {
  const output = join(RESULTS, 'converted.onnx');
  const command = [join(root, 'dist/cli.cjs'), 'convert', model, '--to-integer'];
  execFileSync(process.execPath, [...command, '--output', output]);
  return output;
}

async function raceCases(names, measure) {
  const results = [];
  for (const name of names) {
    try {
      results.push({ name, ...(await measure(name)) });
      printCase(name, results.at(-1));
    } catch (error) {
      console.log(`${name} failed: ${error.message}`);
      process.exitCode = 1;
    }
  }
  return results;
}

export async function race(target, names, options) {
  const { threads = 1, clock = 'wall', instructionSet, against } = options;
  const inPage = target === 'chromium';
  const runtime = `isonnx/${inPage ? 'wasm' : target}`;
  const ours = { runtime, label: runtime, inPage, threads, clock, instructionSet };
  const others = against.flatMap((opponent) => OPPONENTS[opponent](target));
  const sides = [
    { ...ours, rewrite: options.toInteger ? toInteger : undefined },
    ...others.map((side) => ({ ...ours, ...side })),
  ];
  printHeading(
    inPage ? 'In Chromium' : '',
    sides.map(({ label }) => label),
  );
  const results = names.every((name) => name.startsWith('operators/'))
    ? await withOperatorBench(sides, options, (measure) => raceCases(names, measure))
    : await raceCases(names, (name) => measureModel(name, sides, options));
  if (sides.length > 1 && results.length > 0) printMeans(results);
  return results;
}
