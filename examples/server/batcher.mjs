// Gathers the texts that arrive while the cores are busy, and runs those of like length together.

/**
 * @typedef {object} Request
 * @property {number[]} ids
 * @property {AbortSignal} signal
 * @property {(vector: Float32Array) => void} resolve
 * @property {(error: unknown) => void} reject
 *
 * @typedef {(rows: number[][], signal: AbortSignal) => Promise<Float32Array[]>} RunBatch
 */

// A larger batch is no faster for each token, and keeps its requests waiting longer.
const batchTokens = 256;
// A run of its own costs a request as much as this many more tokens, so padding may too.
const tokensOfRun = 6;

export class Batcher {
  /** @type {Set<Request>} */
  #waiting = new Set();
  #free;
  #runBatch;

  /**
   * @param {number} slots how many batches run side by side
   * @param {RunBatch} runBatch
   */
  constructor(slots, runBatch) {
    this.#free = slots;
    this.#runBatch = runBatch;
  }

  /**
   * @param {number[]} ids
   * @param {AbortSignal} signal
   * @returns {Promise<Float32Array>}
   */
  embed(ids, signal) {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const request = { ids, signal, resolve, reject };
      signal.addEventListener('abort', () => {
        this.#waiting.delete(request);
        reject(signal.reason);
      });
      this.#waiting.add(request);
      if (this.#free > 0) void this.#drain();
    });
  }

  async #drain() {
    this.#free--;
    while (this.#waiting.size > 0) await this.#run(this.#takeBatch());
    this.#free++;
  }

  /** @returns {Request[]} the oldest request, and those that fit beside it */
  #takeBatch() {
    const batch = [];
    let [tokens, width] = [0, 0];
    for (const request of this.#waiting) {
      const { length } = request.ids;
      const padded = Math.max(width, length) * (batch.length + 1);
      if (
        batch.length > 0 &&
        padded > Math.min(batchTokens, tokens + length + batch.length * tokensOfRun)
      )
        continue;
      batch.push(request);
      this.#waiting.delete(request);
      [tokens, width] = [tokens + length, Math.max(width, length)];
    }
    return batch;
  }

  /** @param {Request[]} batch */
  async #run(batch) {
    // The run stops once nobody waits for it.
    const stop = new AbortController();
    let wanted = batch.length;
    for (const { signal } of batch)
      signal.addEventListener('abort', () => --wanted || stop.abort());
    try {
      const vectors = await this.#runBatch(
        batch.map(({ ids }) => ids),
        stop.signal,
      );
      batch.forEach(({ resolve }, index) => resolve(vectors[index]));
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }
}
