// Usage: growth.mjs [native|wasm] [pattern]
// Prints how many times as long loading, saving and running take at ten times the size, and how many
// times the memory they take. Each size has a process of its own.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { growing } from './growing.mjs';
import { modelBytes } from './models.mjs';

const [target = 'native', pattern = '', isChild] = process.argv.slice(2);
const sizesOf = (name) => (/^(Loop|Scan|sequence)/i.test(name) ? [20000, 200000] : [5000, 50000]);

async function measure() {
  const { InferenceSession, optimizeModel, randomInputs } = await import(`isonnx/${target}`);
  const model = readFileSync(0);
  const times = {};
  async function timed(name, work) {
    const began = performance.now();
    const result = await work();
    times[name] = Math.min(times[name] ?? Infinity, performance.now() - began);
    return result;
  }
  const before = process.memoryUsage.rss();
  const session = await timed('load', () => InferenceSession.create(model, { runOn: 'caller' }));
  const feeds = await timed('feeds', () => randomInputs(session));
  for (let i = 0; i < 2; i++) await timed('run', () => session.run(feeds, session.outputNames));
  const memory = (process.resourceUsage().maxRSS * 1024 - before) / 2 ** 20;
  await timed('save', () => optimizeModel(model));
  console.log(JSON.stringify({ ...times, memory }));
}

function compare(name, make) {
  const [small, large] = Object.values(modelBytes(sizesOf(name).map(make))).map((input) => {
    const args = [fileURLToPath(import.meta.url), target, '', 'child'];
    return JSON.parse(execFileSync(process.execPath, args, { input, timeout: 20000 }));
  });
  const cells = Object.keys(small).map(
    (key) =>
      `${key} ${large[key].toFixed(0).padStart(5)} x${(large[key] / small[key]).toFixed(0).padEnd(4)}`,
  );
  console.log(`${name.padEnd(34)}${cells.join('')}`);
}

if (isChild) {
  await measure();
} else {
  console.log('Milliseconds and megabytes at the larger size, and their ratios to the smaller one');
  for (const [name, make] of Object.entries(growing)) {
    try {
      if (new RegExp(pattern).test(name)) compare(name, make);
    } catch (error) {
      console.log(`${name.padEnd(34)}${error.code === 'ETIMEDOUT' ? 'over 20 s' : 'failed'}`);
      process.exitCode = 1;
    }
  }
}
