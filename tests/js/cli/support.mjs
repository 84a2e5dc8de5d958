import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';
import { tool } from '../../../tools/lib/environments.mjs';

export const DIGITS = join(root, 'examples/digits/model.onnx');
export const SAMPLE = join(root, 'examples/digits/sample.json');

/** Gives functions that run the command, and Python with NumPy and onnx, in a folder. */
export function toolsIn(cwd) {
  const options = { cwd, encoding: 'utf8' };
  function isonnx(...args) {
    const { status, stdout, stderr } = spawnSync(
      process.execPath,
      [join(root, 'dist/cli.cjs'), ...args],
      options,
    );
    return { status, text: stdout + stderr };
  }
  function json(...args) {
    const { status, text } = isonnx(...args, '--json');
    return { status, ...JSON.parse(text) };
  }
  const python = (code) =>
    execFileSync(tool('python'), ['-c', `import numpy as np, onnx, json\n${code}`], options).trim();
  return { isonnx, json, python };
}
