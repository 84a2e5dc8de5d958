import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { tool } from '../../tools/lib/environments.mjs';

/** A folder that is removed after the file's tests. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'isonnx-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

const WRITE_MODELS = `
import json, pathlib, sys, onnx.parser
header = '<ir_version: 13, opset_import: ["": 25, "ai.onnx.ml": 3, "made.up": 1]>'
for path, graph in json.load(sys.stdin):
    pathlib.Path(path).write_bytes(onnx.parser.parse_model(header + graph).SerializeToString())
`;

/** Writes graphs in ONNX's text syntax as models, and returns their paths under the same names. */
export function writeModels(graphs, folder = scratchFolder()) {
  const pathOf = (name) => join(folder, `${name}.onnx`);
  const files = Object.entries(graphs).map(([name, graph]) => [pathOf(name), `${name} ${graph}`]);
  execFileSync(tool('python'), ['-c', WRITE_MODELS], { input: JSON.stringify(files) });
  return Object.fromEntries(Object.keys(graphs).map((name) => [name, pathOf(name)]));
}

export const DOUBLE = '(float[n] x) => (float[n] y) { y = Add (x, x) }';

/** Adds 1 for `steps` iterations, which can be too many ever to finish. */
export const COUNT = `(int64 steps) => (float total) <float zero = {0}, float one = {1}> {
  total = Loop (steps, "", zero) <body = step (int64 i, bool go, float sum) => (bool on, float next) {
    on = Identity (go)
    next = Add (sum, one)
  }>
}`;

/** Adds the two floats at offset 4 of weights.bin. */
export const EXTERNAL = `(float[2] x) => (float[2] y)
  <float[2] w = ["location": "weights.bin", "offset": "4", "length": "8"]> { y = Add (x, w) }`;
