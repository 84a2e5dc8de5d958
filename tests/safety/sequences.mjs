// Usage: node tests/safety/sequences.mjs <wasm|native> <count> [folder of the package's files]
// Makes seeded random sequences of calls, with right and wrong arguments and in any order, and
// prints how often each outcome came. It fails if the process crashes, a call never ends, a run
// gives a wrong result, or an error is not one of isonnx's own.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { COUNT, DOUBLE, EXTERNAL, writeModels } from '../js/fixtures.mjs';
import { misuseAddon } from './addon-calls.mjs';
import { CallersFault, Chance, nonsense, oddSignal } from './chance.mjs';

const [target, count, dist = 'dist'] = process.argv.slice(2);
const require = createRequire(import.meta.url);
const isonnx = require(resolve(dist, `${target}.cjs`));
const addon = target === 'native' && require(resolve(dist, `isonnx-linux-${process.arch}.node`));
const { InferenceSession, IsonnxError, Tensor } = isonnx;

const folder = mkdtempSync(join(tmpdir(), 'isonnx-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
const weights = new Uint8Array(Float32Array.of(0, 10, 20).buffer);
writeFileSync(join(folder, 'weights.bin'), weights);
const paths = writeModels(
  {
    twice: DOUBLE,
    count: COUNT,
    external: EXTERNAL,
    decoder: `(float[1,1,1,4] x, float[1,1,p,4] past_k, float[1,1,p,4] past_v)
      => (float[1,1,1,4] y, float[1,1,t,4] k, float[1,1,t,4] v) {
      y, k, v = Attention <is_causal = 1> (x, x, x, "", past_k, past_v) }`,
  },
  folder,
);

const filled = (value, ...dims) =>
  new Tensor('float32', new Float32Array(dims.reduce((a, b) => a * b)).fill(value), dims);

/** Each gives feeds, and the first element of the first output for them. */
const problems = {
  twice: (chance) => [{ x: filled(3, chance.pick(1, 1000, 300000)) }, 6],
  count(chance) {
    const steps = chance.pick(0, 10, 3000);
    return [{ steps: new Tensor('int64', [steps], []) }, steps];
  },
  external: () => [{ x: filled(1, 2) }, 11],
  decoder: (_, { k = filled(0, 1, 1, 0, 4), v = k } = {}) => [
    { x: filled(0, 1, 1, 1, 4), past_k: k, past_v: v },
    0,
  ],
};

const outcomes = {};
const note = (outcome) => (outcomes[outcome] = (outcomes[outcome] ?? 0) + 1);

class Sequence {
  loaded = [];
  pending = [];

  constructor(seed) {
    // Neighbouring seeds would start alike.
    this.chance = new Chance(seed * 2654435761);
  }

  /** Lets a call go on while others are made. */
  track(call, onResult = () => {}) {
    const judge = (error) => {
      if (error instanceof CallersFault) return note("the caller's own error");
      assert.ok(error instanceof IsonnxError && error.code !== 'INTERNAL', error);
      note(error.code);
    };
    this.pending.push(
      (async () => call())().then((result) => (note('result'), onResult(result)), judge),
    );
  }

  /** `value`, or now and then something that is wrong in its place. */
  spoiled(value) {
    return this.chance.oneIn(12) ? nonsense(this.chance) : value;
  }

  options(entries) {
    const { chance } = this;
    const controller = new AbortController();
    setTimeout(() => controller.abort(), chance.below(8));
    const signal = chance.pick(
      controller.signal,
      oddSignal(chance, () => this.step()),
      controller,
    );
    const chosen = Object.entries({ ...entries, signal }).filter(() => chance.oneIn(3));
    return this.spoiled(Object.fromEntries(chosen.map(([key, item]) => [key, this.spoiled(item)])));
  }

  model() {
    const { chance } = this;
    const kind = chance.pick(...Object.keys(paths));
    const options = this.options({
      runOn: chance.pick('auto', 'caller', 'background', 'background'),
      intraOpNumThreads: chance.below(3),
      memoryLimit: chance.pick(1000, 2 ** 30),
      poisonFreedMemory: true,
      externalData: [this.spoiled({ path: 'weights.bin', data: weights })],
      freeDimensionOverrides: {},
      executionProviders: ['cpu'],
      onProgress: () => {},
    });
    const source = chance.oneIn(2) ? paths[kind] : readFileSync(paths[kind]);
    return { kind, source: this.spoiled(source), options };
  }

  create() {
    const { kind, source, options } = this.model();
    this.track(
      () => InferenceSession.create(source, options),
      (session) => this.loaded.push({ kind, session }),
    );
  }

  run(entry) {
    const { chance } = this;
    const [right, expected] = problems[entry.kind](chance, entry.last);
    const [name] = Object.keys(right);
    const { type, dims, data } = right[name];
    const wrong = [
      { type: this.spoiled(type), dims: nonsense(chance), data },
      { type, dims, data: nonsense(chance) },
      nonsense(chance),
    ];
    const isRight = !chance.oneIn(6);
    const feeds = { ...right, [name]: isRight ? right[name] : chance.pick(...wrong) };
    if (chance.oneIn(10)) {
      const value = feeds[name];
      Object.defineProperty(feeds, name, { get: () => (this.step(), value) });
    }
    const fetches = chance.oneIn(4) ? [this.spoiled(entry.session.outputNames)] : [];
    const options = this.options({ onProfile: () => this.step() });
    this.track(
      () => entry.session.run(feeds, ...fetches, options),
      (outputs) => {
        if (!isRight) return;
        assert.equal(Object.values(outputs)[0].data[0], expected);
        entry.last = outputs;
      },
    );
    // The inputs have been read by now.
    if (chance.oneIn(4)) structuredClone(data.buffer, { transfer: [data.buffer] });
  }

  callOnce() {
    const { kind, source, options } = this.model();
    const inputs = this.spoiled(problems[kind](this.chance)[0]);
    const verify = ({ receipt }) => isonnx.verifyReceipt(source, this.spoiled(receipt), { inputs });
    this.track(
      this.chance.pick(
        () => isonnx.runWithReceipt(source, inputs, options).then(verify),
        () => isonnx.optimizeModel(source, options),
        () => isonnx.fingerprint(inputs),
        () =>
          isonnx.randomInputs(
            this.spoiled(this.loaded[0]?.session),
            this.spoiled({ given: inputs }),
          ),
      ),
    );
  }

  /** Also called from getters and callbacks, in the middle of other calls. */
  step() {
    if (this.pending.length > 60) return;
    this.pending.push(undefined);
    const entry = this.chance.pick(...this.loaded);
    const roll = this.chance.below(16);
    if (!entry || roll < 2) this.create();
    else if (roll < 4) this.track(() => entry.session.release());
    else if (roll < 6) this.callOnce();
    else this.run(entry);
  }

  async play() {
    for (let steps = 0; steps < 30; steps++) {
      this.step();
      if (this.chance.oneIn(2))
        await this.chance.pick(
          () => sleep(1),
          () => this.pending.at(-1),
        )();
    }
    for (let done = 0; done < this.pending.length; done++) await this.pending[done];
    // The others are left to the garbage collector.
    await Promise.all(this.loaded.slice(1).map(({ session }) => session.release()));
    if (addon) await misuseAddon(addon, this.chance, paths, note);
    globalThis.gc?.();
  }
}

for (let seed = 1; seed <= Number(count); seed++) {
  const watchdog = setTimeout(() => assert.fail(`sequence ${seed} never ends`), 120000);
  await new Sequence(seed).play();
  clearTimeout(watchdog);
}
console.log(JSON.stringify(outcomes));
