// Lays out cases so that any engine can run them with tests/js/hosts/pages/golden.mjs.
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readCase } from './cases.mjs';

/** Each job has a `label`, the `name` of a case, and its session's `options`. */
export function writeManifest(folder, jobs) {
  let files = 0;
  function describe(value) {
    if (value === null) return null;
    if (Array.isArray(value)) return value.map(describe);
    if (value instanceof Map) {
      const exact = (item) => (typeof item === 'bigint' ? { integer: String(item) } : item);
      return { entries: [...value].map((entry) => entry.map(exact)) };
    }
    const { type, dims, data } = value;
    if (type === 'string') return { type, dims, strings: data };
    writeFileSync(join(folder, `${++files}.bin`), data);
    return { type, dims, storage: data.constructor.name, file: `${files}.bin` };
  }
  const manifest = jobs.map((job, index) => {
    const { model, dataSets } = readCase(job.name);
    symlinkSync(model, join(folder, `${index}.onnx`));
    const inputs = dataSets.map((data) =>
      Object.entries(data.inputs).map(([name, value]) => [name, describe(value)]),
    );
    return { ...job, model: `${index}.onnx`, dataSets: inputs };
  });
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify(manifest));
}
