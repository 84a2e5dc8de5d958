// Drives a decoder as generation loops do: each step's `present` is the next one's `past`.

const PAST = 'past_key_values';
const isCross = (name) => name.includes('.encoder.');

/** Numbers from -1/2 to 1/2 that float16 holds exactly. */
export function seededFloats(count, seed = 1) {
  const data = new Float32Array(count);
  for (let i = 0, state = seed; i < count; i++) {
    state = (Math.imul(state, 1103515245) + 12345) | 0;
    data[i] = (state >> 21) / 2048;
  }
  return data;
}

export class Decoder {
  past = {};
  masks;

  /** `config` is the model's config.json. A decoder that has an encoder gets seeded states. */
  constructor({ Tensor }, session, config, rows = 1) {
    Object.assign(this, { Tensor, session, config });
    this.masks = Array.from({ length: rows }, () => []);
    this.caches = session.inputMetadata.filter(({ name }) => name.startsWith(PAST));
    for (const { name, shape } of this.caches) {
      this.past[name] = this.#floats([rows, shape[1], 0, shape[3]]);
    }
    if (!config.is_encoder_decoder) return;
    const length = config.max_source_positions ?? 128;
    this.encoded = {
      encoder_hidden_states: this.#floats([rows, length, config.d_model]),
      encoder_attention_mask: this.#integers(this.masks.map(() => Array(length).fill(1))),
    };
  }

  /** Puts seeded keys and values in the place of the tokens so far. */
  assume(length) {
    this.masks = this.masks.map(() => Array(length).fill(1));
    for (const [seed, { name }] of this.caches.entries()) {
      if (!isCross(name))
        this.past[name] = this.#floats(this.past[name].dims.with(2, length), seed);
    }
  }

  /** Feeds more tokens to each row, where null is padding. Returns the logits. */
  async feed(tokens) {
    const continues = this.masks[0].length > 0;
    const positions = tokens.map((row, r) => {
      let position = this.masks[r].reduce((sum, seen) => sum + seen, -1);
      this.masks[r].push(...row.map((token) => (token === null ? 0 : 1)));
      return row.map((token) => Math.max(0, token === null ? position : ++position));
    });
    const known = {
      ...this.past,
      ...this.encoded,
      input_ids: this.#integers(tokens.map((row) => row.map((token) => token ?? 0))),
      attention_mask: this.#integers(this.masks),
      position_ids: this.#integers(positions),
      use_cache_branch: new this.Tensor('bool', [continues], [1]),
    };
    const feeds = Object.fromEntries(this.session.inputNames.map((name) => [name, known[name]]));
    const outputs = await this.session.run(feeds);
    for (const { name } of this.caches) {
      if (!continues || !isCross(name)) this.past[name] = outputs[name.replace(PAST, 'present')];
    }
    return outputs.logits;
  }

  #floats(dims, seed) {
    const count = dims.reduce((product, size) => product * size);
    return new this.Tensor('float32', seededFloats(count, seed), dims);
  }

  #integers(rows) {
    const data = new BigInt64Array(rows.length * rows[0].length);
    const words = new Int32Array(data.buffer);
    rows.forEach((row, r) => row.forEach((value, i) => (words[2 * (r * row.length + i)] = value)));
    return new this.Tensor('int64', data, [rows.length, rows[0].length]);
  }
}
