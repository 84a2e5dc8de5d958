import { jest } from '@jest/globals';
import { Tensor, fingerprint } from 'isonnx';
import { writeModels } from '../fixtures.mjs';
import { expectError, floats, targets } from './support.mjs';

const decoderOf = (nodes) => `(float[1,2,n,4] x, float[1,2,p,4] past_k, float[1,2,p,4] past_v)
  => (float[1,2,n,4] y, float[1,2,t,4] k, float[1,2,t,4] v) { negated = Neg (x)  ${nodes} }`;
const ATTENTION = `turned = Transpose <perm = [0, 1, 3, 2]> (k)  scores = MatMul (x, turned)
  weights = Softmax (scores)  y = MatMul (weights, v)`;
const inHalves = (name, added) => `old_${name} = Cast <to = 10> (past_${name})
  new_${name} = Cast <to = 10> (${added})
  half_${name} = Concat <axis = 2> (old_${name}, new_${name})
  ${name} = Cast <to = 1> (half_${name})`;

const decoders = writeModels({
  Attention: decoderOf('y, k, v = Attention <is_causal = 1> (x, x, negated, "", past_k, past_v)'),
  Concat: decoderOf(
    `k = Concat <axis = 2> (past_k, x)  v = Concat <axis = 2> (past_v, negated)  ${ATTENTION}`,
  ),
  halves: decoderOf(`${inHalves('k', 'x')}  ${inHalves('v', 'negated')}  ${ATTENTION}`),
});
const setups = targets.flatMap(([target, runtime]) =>
  Object.entries(decoders).map(([name, decoder]) => [name, target, decoder, runtime]),
);

const start = { k: floats([], [1, 2, 0, 4]), v: floats([], [1, 2, 0, 4]) };
const token = (seed) =>
  floats(
    Array.from({ length: 8 }, (_, index) => ((seed * 7 + index) % 11) / 8),
    [1, 2, 1, 4],
  );
const step = (session, { k, v }, seed) => session.run({ x: token(seed), past_k: k, past_v: v });
const copyOf = ({ type, data, dims }) => new Tensor(type, data.slice(), dims);

/** Each step's outputs. With `copy`, the caches go through ordinary arrays. */
async function decode(session, count, copy) {
  const steps = [];
  for (let state = start; steps.length < count;) {
    steps.push((state = await step(session, state, steps.length)));
    if (copy) state = { k: copyOf(state.k), v: copyOf(state.v) };
  }
  return steps;
}

describe.each(setups)('the cache of %s, fed back on %s', (_, __, decoder, { InferenceSession }) => {
  let session;
  let expected;
  beforeAll(async () => {
    session = await InferenceSession.create(decoder);
    expected = await decode(session, 90, true);
  });
  afterAll(() => session.release());

  test.each(['caller', 'background'])('has each step’s data, even later (%s)', async (runOn) => {
    const other = await InferenceSession.create(decoder, { runOn });
    const steps = await decode(other, 90, false);
    await other.release();
    for (const [index, outputs] of steps.entries()) {
      expect(outputs.k).toBeInstanceOf(Tensor);
      expect(outputs.k.location).toBe('cpu');
      expect(await fingerprint(outputs)).toBe(await fingerprint(expected[index]));
    }
  });

  test('is not read, and so not copied, by the next run', async () => {
    const [first] = await decode(session, 1, false);
    const fail = () => expect('the data was read').toBe('');
    Object.defineProperty(first.k, 'data', { get: fail });
    expect((await step(session, first, 1)).y.data).toEqual(expected[1].y.data);
  });

  test('serves more generations at once than can run side by side', async () => {
    const other = await InferenceSession.create(decoder, { runOn: 'background' });
    const generations = Array.from({ length: 11 }, (_, index) => decode(other, 20 + index, false));
    for (const steps of await Promise.all(generations)) {
      expect(await fingerprint(steps.at(-1))).toBe(await fingerprint(expected[steps.length - 1]));
    }
    await other.release();
  });

  test('is sent again after a pause in which the core has let it go', async () => {
    jest.useFakeTimers();
    try {
      const other = await InferenceSession.create(decoder, { runOn: 'caller' });
      const last = (await decode(other, 3, false))[2];
      expect(jest.getTimerCount()).toBe(1);
      jest.advanceTimersByTime(60000);
      expect(jest.getTimerCount()).toBe(0);
      expect(await fingerprint(await step(other, last, 3))).toBe(await fingerprint(expected[3]));
      await other.release();
    } finally {
      jest.useRealTimers();
    }
  });

  test('can be fed twice, at once, after an error and to another session', async () => {
    const last = (await decode(session, 3, false))[2];
    const [fork, ...again] = await Promise.all([9, 3, 3].map((seed) => step(session, last, seed)));
    for (const outputs of again) expect(outputs.k.data).toEqual(expected[3].k.data);
    expect(fork.k.data).not.toEqual(expected[3].k.data);

    const fresh = (await decode(session, 3, false))[2];
    await expectError(session.run({ past_k: fresh.k, past_v: fresh.v }), 'INVALID_INPUT', "'x'");
    const other = await InferenceSession.create(decoder);
    expect((await step(other, fresh, 3)).y.data).toEqual(expected[3].y.data);
    expect((await step(session, fresh, 3)).y.data).toEqual(expected[3].y.data);
    await other.release();
  });

  test('can be fed again after later ones, as when a draft is rejected', async () => {
    const steps = await decode(session, 6, false);
    for (const index of [4, 1, 1, 3]) {
      const next = await step(session, steps[index], index + 1);
      const after = await step(session, next, index + 2);
      expect(await fingerprint(after)).toBe(await fingerprint(expected[index + 2]));
    }
    expect(await fingerprint(steps[5])).toBe(await fingerprint(expected[5]));
  });

  test('can feed two inputs of a run', async () => {
    const { k } = (await decode(session, 3, false))[2];
    const outputs = await step(session, { k, v: k }, 3);
    const fromCopies = await step(session, { k: copyOf(k), v: copyOf(k) }, 3);
    expect(await fingerprint(outputs)).toBe(await fingerprint(fromCopies));
  });

  test('leaves the other versions alone when it is written to', async () => {
    const steps = await decode(session, 3, false);
    steps[1].k.data.fill(5);
    const next = await step(session, steps[2], 3);
    expect(await fingerprint(next)).toBe(await fingerprint(expected[3]));
    expect(await fingerprint(steps[0])).toBe(await fingerprint(expected[0]));
  });

  test('counts with the changes that were made to it', async () => {
    const [first] = await decode(session, 1, false);
    first.k.data.fill(5);
    const { k, v } = await step(session, first, 1);
    expect([...k.data.subarray(0, 4)]).toEqual([5, 5, 5, 5]);
    v.dispose();
    await expectError(step(session, { k, v }, 2), 'INVALID_INPUT', 'disposed');
  });
});
