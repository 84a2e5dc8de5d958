import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { cache, root } from '../../../tools/lib/cache.mjs';

export const DIGITS = join(root, 'examples/digits/model.onnx');
export const SAMPLE = join(root, 'examples/digits/sample.json');
const PYTHON = join(cache, 'references/bin/python');

/** Gives functions that run the command, and Python with NumPy, onnx and onnxruntime, in a folder. */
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
    execFileSync(PYTHON, ['-c', `import numpy as np, onnx, json\n${code}`], options).trim();
  return { isonnx, json, python };
}
