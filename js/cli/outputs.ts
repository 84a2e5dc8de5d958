// The files that hold a model's outputs.
import { join } from 'node:path';
import { widen } from '../files/fit.js';
import { stringify, valueToJson } from '../files/json.js';
import { fitsNpy, writeNpy } from '../files/npy.js';
import { readValues } from '../files/read.js';
import type { NamedValues, Value } from '../wire/values.js';
import type { Job, OutputFile } from './job.js';

/** A model's names may hold anything, so each gets a plain file name of its own. */
async function pathsIn(job: Job, folder: string): Promise<Map<string, string>> {
  const paths = new Map<string, string>();
  const taken = new Set<string>();
  for (const output of (await job.outline()).outputs) {
    const plain = output.name.slice(0, 60).replace(/^[.-]|[^\p{L}\p{N}._-]|^$/gu, '_');
    let stem = plain;
    for (let copy = 2; taken.has(stem.toLowerCase()); copy++) stem = `${plain}-${copy}`;
    taken.add(stem.toLowerCase());
    if (!paths.has(output.name))
      paths.set(output.name, join(folder, `${stem}.${output.isTensor ? 'npy' : 'json'}`));
  }
  return paths;
}

/** By the outputs' names. */
export async function outputFiles(
  job: Job,
  folder: string,
  outputs: NamedValues,
): Promise<Map<string, OutputFile>> {
  const files = new Map<string, OutputFile>();
  for (const [name, path] of await pathsIn(job, folder)) {
    const value = outputs[name] as Value;
    if (path.endsWith('.npy') && value && 'dims' in value) {
      const content = (): Uint8Array =>
        writeNpy(fitsNpy(value.type) ? value : widen(job.engine, value));
      files.set(name, { path, content });
    } else {
      const content = (): string => stringify(valueToJson(job.engine, value));
      files.set(name, { path: path.replace(/npy$/, 'json'), content });
    }
  }
  return files;
}

export async function readOutputs(job: Job, folder: string): Promise<NamedValues> {
  const { outputs } = await job.outline();
  // Declared shapes may be stale, and these files have their own.
  const declared = outputs.map((output) => (output.isTensor ? { ...output, shape: [] } : output));
  const values = [];
  for (const [name, path] of await pathsIn(job, folder)) {
    const file = { name, path, bytes: await job.read(path) };
    values.push(...(await readValues(job.engine, file, declared)));
  }
  return Object.fromEntries(values);
}
