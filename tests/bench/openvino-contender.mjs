// A contest in a Python process of its own. OpenVINO's npm package would download its libraries.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { cache, ensure, recipeOf, root } from '../../tools/lib/cache.mjs';
import { tool } from '../../tools/lib/environments.mjs';
import { run } from '../../tools/lib/process.mjs';
import { encodeAll } from './base64.mjs';

const HOME = join(cache, 'openvino');
const REQUIREMENTS = 'tests/bench/peers/requirements.txt';

export function ensureOpenVino() {
  return ensure(HOME, recipeOf(REQUIREMENTS), () => {
    run(tool('python'), ['-m', 'venv', HOME]);
    run(join(HOME, 'bin/pip'), ['install', '--quiet', '--requirement', join(root, REQUIREMENTS)]);
  });
}

export function startOpenVinoContender({ threads, instructionSet }) {
  const script = join(root, 'tests/bench/peers/openvino_contender.py');
  const child = spawn(join(HOME, 'bin/python'), [script, String(threads)], {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: { ...process.env, ONEDNN_MAX_CPU_ISA: instructionSet === 'avx2' ? 'AVX2' : 'DEFAULT' },
  });
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function call(method, argument) {
    child.stdin.write(`${JSON.stringify([method, argument])}\n`);
    const { result, error } = JSON.parse((await replies.next()).value ?? '{"error":"it crashed"}');
    if (error) throw new Error(error);
    return result;
  }
  return {
    load: (path) => call('load', path),
    feed: (inputs) => call('feed', encodeAll(inputs)),
    time: (duration) => call('time', duration),
    peakMemory: async () => NaN,
    end: async () => child.kill(),
  };
}
