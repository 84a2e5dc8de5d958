// The routes of the embedding service.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import Fastify from 'fastify';
import { Batcher } from './batcher.mjs';
import { Encoder } from './encoder.mjs';

const maxTokens = 256;
const maxBacklog = 1000;

const text = { type: 'string', maxLength: 10000 };
const timeout = { type: 'integer', minimum: 1, maximum: 60000, default: 10000 };
const body = (/** @type {string[]} */ required, /** @type {object} */ properties) => ({
  schema: { body: { type: 'object', required, properties: { text, timeout, ...properties } } },
});
const statusOfCode = {
  ABORTED: 504,
  OUT_OF_MEMORY: 503,
  INVALID_ARGUMENT: 400,
  INVALID_INPUT: 400,
  UNSUPPORTED: 400,
};

/**
 * @param {string} code
 * @param {string} message
 * @param {number} statusCode
 */
const failure = (code, message, statusCode) =>
  Object.assign(new Error(message), { code, statusCode });

/**
 * Aborted when the request's time is up, or its client has gone.
 * @param {import('fastify').FastifyRequest} request
 * @param {import('fastify').FastifyReply} reply
 * @returns {AbortSignal}
 */
function signalFor(request, reply) {
  const stop = new AbortController();
  const abort = () => stop.abort(failure('ABORTED', 'the time is up', 504));
  const timer = setTimeout(abort, request.body.timeout);
  reply.raw.once('close', () => {
    clearTimeout(timer);
    if (!reply.raw.writableEnded) abort();
  });
  return stop.signal;
}

/**
 * @param {import('./encoder.mjs').Runtime} runtime
 * @param {string} model the path of one of the models in a download of Xenova/all-MiniLM-L6-v2
 * @param {{slots?: number} & import('isonnx').SessionOptions} [options]
 * @returns {Promise<{app: import('fastify').FastifyInstance, encoder: Encoder}>}
 */
export async function makeService(
  runtime,
  model,
  { slots = availableParallelism(), ...options } = {},
) {
  const tokenizer = new Tokenizer(
    JSON.parse(readFileSync(join(model, '../../tokenizer.json'), 'utf8')),
    {},
  );
  const encoder = new Encoder(runtime, model, options);
  await encoder.load();
  const batcher = new Batcher(slots, (rows, signal) => encoder.embed(rows, signal));
  const idsOf = (/** @type {import('fastify').FastifyRequest} */ request) =>
    tokenizer.encode(request.body.text).ids.slice(0, maxTokens);

  const app = Fastify({ bodyLimit: 1 << 17, ajv: { customOptions: { coerceTypes: false } } });
  app.setErrorHandler(({ code = 'INTERNAL', message, statusCode }, _request, reply) =>
    reply.code(statusCode ?? statusOfCode[code] ?? 500).send({ code, message }),
  );
  let unanswered = 0;
  app.addHook('onRequest', async (_request, reply) => {
    reply.raw.once('close', () => unanswered--);
    if (++unanswered > maxBacklog) throw failure('BUSY', 'too many requests are waiting', 503);
  });

  app.post('/embed', body(['text'], { receipt: { type: 'boolean' } }), async (request, reply) => {
    const [ids, signal] = [idsOf(request), signalFor(request, reply)];
    if (!request.body.receipt) return { embedding: [...(await batcher.embed(ids, signal))] };
    const { vector, receipt } = await encoder.embedWithReceipt(ids, signal);
    return { embedding: [...vector], receipt };
  });

  app.post(
    '/verify',
    body(['text', 'receipt'], { receipt: { type: 'object' } }),
    async (request, reply) => ({
      differences: await encoder.verify(
        idsOf(request),
        request.body.receipt,
        signalFor(request, reply),
      ),
    }),
  );
  return { app, encoder };
}
