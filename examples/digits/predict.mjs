// Reads a handwritten digit with the native addon and with WebAssembly, and compares the bits.
import { readFileSync } from 'node:fs';
import * as native from 'isonnx/native';
import * as wasm from 'isonnx/wasm';

const sample = JSON.parse(readFileSync(new URL('sample.json', import.meta.url), 'utf8'));

/**
 * @param {string} target
 * @param {typeof wasm} isonnx
 * @returns {Promise<string>} the fingerprint of the outputs
 */
async function predict(target, { InferenceSession, Tensor, fingerprint }) {
  const beforeLoad = performance.now();
  const session = await InferenceSession.create(new URL('model.onnx', import.meta.url));
  const loadTime = performance.now() - beforeLoad;

  const feeds = { [session.inputNames[0]]: new Tensor('float32', sample.data, sample.dims) };
  const outputs = await session.run(feeds);
  const runs = 1000;
  const beforeRuns = performance.now();
  for (let run = 0; run < runs; run++) await session.run(feeds);
  const runTime = (performance.now() - beforeRuns) / runs;
  await session.release();

  const probabilities = [...outputs.probabilities.data];
  const best = Math.max(...probabilities);
  const hash = await fingerprint(outputs);
  console.log(`${target} (${session.report.instructionSet})`);
  console.log(`  prediction   ${probabilities.indexOf(best)}, with probability ${best.toFixed(6)}`);
  console.log(`  time         ${loadTime.toFixed(1)} ms to load, ${runTime.toFixed(3)} ms a run`);
  console.log(`  fingerprint  ${hash}`);
  return hash;
}

const shades = sample.data.map((ink) => ' ░▒▓█'[Math.round(ink / 4)].repeat(2));
while (shades.length > 0) console.log(shades.splice(0, sample.dims[2]).join(''));

const areEqual = (await predict('native', native)) === (await predict('WebAssembly', wasm));
console.log(areEqual ? 'The fingerprints are equal.' : 'The fingerprints differ.');
process.exitCode = areEqual ? 0 : 1;
