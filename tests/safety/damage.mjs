// Usage: node tests/safety/damage.mjs <wasm|native> <count>
// Runs seeded, damaged copies of the test models, and prints how often each outcome came.
// It fails if one ends in anything but a result or an error with a code of its own.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { listCases, readCase } from '../support/cases.mjs';
import { difference } from '../support/compare.mjs';
import { toFeeds } from '../support/values.mjs';
import { Chance } from './chance.mjs';

const [target, count] = process.argv.slice(2);
const { InferenceSession, Tensor } = await import(`isonnx/${target}`);

const chance = new Chance(1);

const damages = [
  (bytes, at) => bytes.subarray(0, at),
  (bytes, at) => bytes.with(at, chance.below(256)),
  (bytes, at) => bytes.with(at, bytes[at] ^ (1 << chance.below(8))),
  (bytes, at) => bytes.with(at, bytes[at] + 1),
  (bytes, at) => bytes.with(at, bytes[at] - 1),
  (bytes, at) => Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + 1 + chance.below(4))]),
];

async function run(bytes, inputs) {
  const options = { intraOpNumThreads: 1, memoryLimit: 2 ** 25 };
  const session = await InferenceSession.create(bytes, options);
  try {
    return await session.run(toFeeds(inputs, Tensor), { signal: AbortSignal.timeout(2000) });
  } finally {
    await session.release();
  }
}

const names = ['reported', 'related', 'differential'].flatMap(listCases);
const outcomes = {};
for (let index = 0; index < Number(count); index++) {
  const name = names[chance.below(names.length)];
  const { model, dataSets, tolerance } = readCase(name);
  const { inputs, outputs } = dataSets[0];
  const whole = new Uint8Array(readFileSync(model));
  const damaged = chance.pick(...damages)(whole, chance.below(whole.length));
  const outcome = await run(damaged, inputs).then(
    () => 'result',
    (error) => {
      const isOwnCode = /^[A-Z_]+$/.test(error.code) && error.code !== 'INTERNAL';
      assert.ok(isOwnCode, `damaged model ${index}, from ${name}: ${error.stack}`);
      return error.code;
    },
  );
  outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  if (index % 10 === 9) assert.equal(difference(await run(whole, inputs), outputs, tolerance), '');
}
console.log(JSON.stringify(outcomes));
