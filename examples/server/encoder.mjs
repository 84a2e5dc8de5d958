// A sentence encoder that can be loaded anew while it serves.

/**
 * @typedef {typeof import('isonnx')} Runtime
 * @typedef {import('isonnx').Receipt} Receipt
 */

/**
 * The mean of one row's states, at length 1. These operations round alike in every engine.
 * @param {import('isonnx').Tensor} states [rows, tokens, width]
 * @param {number} row
 * @param {number} length how many of its tokens are no padding
 * @returns {Float32Array}
 */
function pool({ data, dims: [, tokens, width] }, row, length) {
  const sum = new Float32Array(width);
  for (let at = row * tokens * width, token = 0; token < length; token++) {
    for (let i = 0; i < width; i++) sum[i] += data[at++];
  }
  const norm = Math.sqrt(sum.reduce((total, value) => total + value * value, 0));
  return sum.map((value) => value / norm);
}

export class Encoder {
  #runtime;
  #path;
  #options;
  /** @type {import('isonnx').InferenceSession | undefined} */
  #session;
  #loading = Promise.resolve();

  /**
   * @param {Runtime} runtime
   * @param {string} path
   * @param {import('isonnx').SessionOptions} [options]
   */
  constructor(runtime, path, options) {
    this.#runtime = runtime;
    this.#path = path;
    this.#options = { receipts: true, ...options };
  }

  /**
   * The old model serves until the new one is ready, and stays if that fails to load.
   * @returns {Promise<void>}
   */
  load() {
    const replace = async () => {
      const next = await this.#runtime.InferenceSession.create(this.#path, this.#options);
      const old = this.#session;
      this.#session = next;
      await old?.release();
    };
    return (this.#loading = this.#loading.then(replace, replace));
  }

  /**
   * Each row has the bits that it has alone, whatever it is padded to.
   * @param {number[][]} rows
   * @param {AbortSignal} signal
   * @returns {Promise<Float32Array[]>}
   */
  async embed(rows, signal) {
    // A dynamically quantized model, for one, would let the rows change each other.
    if (rows.length > 1 && this.#session.report.batchDependentNodes.length > 0) {
      return (await Promise.all(rows.map((ids) => this.embed([ids], signal)))).flat();
    }
    const outputs = await this.#session.run(this.#feeds(rows), { signal });
    return rows.map((ids, row) => pool(outputs.last_hidden_state, row, ids.length));
  }

  /**
   * A receipt is for one request, so that runs alone.
   * @param {number[]} ids
   * @param {AbortSignal} signal
   * @returns {Promise<{vector: Float32Array, receipt: Receipt}>}
   */
  async embedWithReceipt(ids, signal) {
    const { outputs, receipt } = await this.#runtime.runWithReceipt(
      this.#session,
      this.#feeds([ids]),
      { signal },
    );
    return { vector: pool(outputs.last_hidden_state, 0, ids.length), receipt };
  }

  /**
   * @param {number[]} ids
   * @param {Receipt} receipt
   * @param {AbortSignal} signal
   * @returns {Promise<import('isonnx').Difference[]>}
   */
  verify(ids, receipt, signal) {
    return this.#runtime.verifyReceipt(this.#session, receipt, {
      inputs: this.#feeds([ids]),
      signal,
    });
  }

  /**
   * @param {number[][]} rows
   * @returns {import('isonnx').NamedValues}
   */
  #feeds(rows) {
    const width = Math.max(...rows.map(({ length }) => length));
    const matrix = (/** @type {(id: number) => number} */ valueOf) => {
      const data = new BigInt64Array(rows.length * width);
      rows.forEach((ids, row) =>
        data.set(
          ids.map((id) => BigInt(valueOf(id))),
          row * width,
        ),
      );
      return new this.#runtime.Tensor('int64', data, [rows.length, width]);
    };
    return {
      input_ids: matrix((id) => id),
      attention_mask: matrix(() => 1),
      token_type_ids: matrix(() => 0),
    };
  }
}
