// Reads what the real models' outputs mean.

export const IMAGENET_CATS = [281, 282, 283, 284, 285];

export const argMax = (values) => values.reduce((best, x, i) => (x > values[best] ? i : best), 0);

/** A tensor's slices along its last axis. */
export function rowsOf({ data, dims }) {
  const width = dims.at(-1);
  const row = (_, index) => data.subarray(index * width, (index + 1) * width);
  return Array.from({ length: data.length / width }, row);
}

export function cosine(a, b) {
  const dot = (x, y) => x.reduce((sum, value, i) => sum + value * y[i], 0);
  return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
}

/** Takes MiniLM's states for a sentence, its paraphrase and an unrelated sentence. */
export function expectParaphraseToBeNearest(states) {
  const rows = rowsOf(states);
  const [sentence, paraphrase, unrelated] = [0, 1, 2].map((index) => rows[index * states.dims[1]]);
  expect(cosine(sentence, paraphrase)).toBeGreaterThan(cosine(sentence, unrelated) + 0.1);
}
