// Clients that each send one request after another to an embedding service on this machine.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { loadEmbedder } from '../../../examples/search/embed.mjs';
import { Chance } from '../../safety/chance.mjs';

/** Queries, sentences and paragraphs, each with the vector that it has in a run of its own. */
export async function makeCorpus(model, count) {
  const vocabulary = JSON.parse(readFileSync(join(model, '../../tokenizer.json'), 'utf8'));
  const words = Object.keys(vocabulary.model.vocab).filter((word) => /^[a-z]{2,}$/.test(word));
  const embed = await loadEmbedder(model, vocabulary);
  const chance = new Chance(1);
  const corpus = [];
  while (corpus.length < count) {
    const [least, most] = corpus.length % 10 === 0 ? [60, 250] : chance.pick([2, 12], [12, 40]);
    const length = least + chance.below(most - least);
    const text = Array.from({ length }, () => words[chance.below(words.length)]).join(' ');
    corpus.push({ text, alone: Buffer.from((await embed(text)).data.buffer) });
  }
  return corpus;
}

const BAD_BODIES = [
  '{"text":',
  '{}',
  '{"text":7}',
  '{"text":"a","timeout":-1}',
  JSON.stringify({ text: 'a'.repeat(20000) }),
];

export class Traffic {
  counts = { answered: 0, otherBits: 0, verified: 0, refused: 0, timedOut: 0, hungUp: 0, wrong: 0 };
  /** Of the answered requests. */
  milliseconds = [];
  #agent = new Agent({ keepAlive: true });

  constructor(url, corpus) {
    Object.assign(this, { url, corpus });
  }

  async run(clients, seconds) {
    const end = performance.now() + seconds * 1000;
    const client = async (seed) => {
      const chance = new Chance(seed);
      while (performance.now() < end) await this.#act(chance);
    };
    await Promise.all(Array.from({ length: clients }, (_, seed) => client(seed + 2)));
    this.#agent.destroy();
  }

  /** Of 100 requests, 3 are bad, 3 have little time, 3 are given up and 3 want a receipt. */
  async #act(chance) {
    const { text, alone } = this.corpus[chance.below(this.corpus.length)];
    const kind = Math.floor(chance.below(100) / 3);
    if (kind === 0) {
      const { status, body } = await this.#post('/embed', chance.pick(...BAD_BODIES));
      return this.#count(status === 400 && body.code ? 'refused' : 'wrong');
    }
    const patience = 1 + chance.below(150);
    const asked = { text, timeout: kind === 1 ? patience : undefined, receipt: kind === 3 };
    const began = performance.now();
    const signal = kind === 2 ? AbortSignal.timeout(patience) : undefined;
    const { status, body } = await this.#post('/embed', JSON.stringify(asked), signal);
    if (status === undefined) return this.#count(signal?.aborted ? 'hungUp' : 'wrong');
    if (status !== 200) return this.#count(status === 504 && kind === 1 ? 'timedOut' : 'wrong');
    this.milliseconds.push(performance.now() - began);
    this.#count('answered');
    if (!alone.equals(Buffer.from(Float32Array.from(body.embedding).buffer)))
      this.#count('otherBits');
    if (!asked.receipt || !chance.oneIn(4)) return;
    const check = await this.#post('/verify', JSON.stringify({ text, receipt: body.receipt }));
    this.#count(check.body?.differences?.length === 0 ? 'verified' : 'wrong');
  }

  #count(outcome) {
    this.counts[outcome]++;
  }

  #post(path, content, signal) {
    const options = {
      method: 'POST',
      agent: this.#agent,
      signal,
      headers: { 'content-type': 'application/json' },
    };
    return new Promise((resolve) => {
      request(this.url + path, options, (response) => {
        const chunks = [];
        response
          .on('data', (chunk) => chunks.push(chunk))
          .on('error', () => resolve({}))
          .on('end', () =>
            resolve({ status: response.statusCode, body: JSON.parse(Buffer.concat(chunks)) }),
          );
      })
        .on('error', () => resolve({}))
        .end(content);
    });
  }
}
