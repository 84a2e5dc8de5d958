import { Tensor, fingerprint } from 'isonnx';
import { writeModels } from '../fixtures.mjs';
import { expectError, floats, targets } from './support.mjs';

const { decoder } = writeModels({
  decoder: `(float[1,2,n,4] x, float[1,2,p,4] past_k, float[1,2,p,4] past_v)
    => (float[1,2,n,4] y, float[1,2,t,4] k, float[1,2,t,4] v) {
    negated = Neg (x)
    y, k, v = Attention <is_causal = 1> (x, x, negated, "", past_k, past_v)
  }`,
});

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

describe.each(targets)('a cache that is fed back, on %s', (_, { InferenceSession }) => {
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

  test('counts with the changes that were made to it', async () => {
    const [first] = await decode(session, 1, false);
    first.k.data.fill(5);
    const { k, v } = await step(session, first, 1);
    expect([...k.data.subarray(0, 4)]).toEqual([5, 5, 5, 5]);
    v.dispose();
    await expectError(step(session, { k, v }, 2), 'INVALID_INPUT', 'disposed');
  });
});
