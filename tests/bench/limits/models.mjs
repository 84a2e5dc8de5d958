import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeModels } from '../../js/fixtures.mjs';

/** The bytes of graphs in ONNX's text syntax, under the same names. */
export function modelBytes(graphs) {
  const folder = mkdtempSync(join(tmpdir(), 'isonnx-'));
  try {
    const numbered = Object.values(graphs).map((graph, index) => [`g${index}`, graph]);
    const paths = Object.values(writeModels(Object.fromEntries(numbered), folder));
    return Object.fromEntries(Object.keys(graphs).map((name, i) => [name, readFileSync(paths[i])]));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
