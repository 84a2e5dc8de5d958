// Usage: node examples/fleet/embed.mjs <model folder> <corpus> <output> [redis://host:port]
// Embeds each line of the corpus, through the workers if a Redis server is given, and writes the
// vectors as rows of float32.
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { Queue } from 'bullmq';
import { Tensor, fingerprint } from 'isonnx';
import { loadBatchEmbedder, queueName } from './shared.mjs';

const batchSize = 16;

/**
 * @param {Queue} queue
 * @param {string} id
 * @returns {Promise<{target: string, vectors: string}>}
 */
async function resultOf(queue, id) {
  for (; ; await setTimeout(100)) {
    const job = await queue.getJob(id);
    if (!job) throw new Error(`job ${id} was removed from the queue`);
    if (job.returnvalue) return job.returnvalue;
    if (job.finishedOn) throw new Error(`${job.name} failed: ${job.failedReason}`);
  }
}

/**
 * @param {string[]} lines
 * @param {string} folder
 * @param {string} url
 * @returns {Promise<Buffer>}
 */
async function embedOnFleet(lines, folder, url) {
  const queue = new Queue(queueName(folder), { connection: { url } });
  queue.on('error', (error) => console.error(`Redis: ${error.message}`));
  const run = randomUUID();
  const jobs = [];
  for (let first = 0; first < lines.length; first += batchSize) {
    const opts = { jobId: `${run}-${first}`, attempts: 3 };
    jobs.push({
      name: `lines from ${first + 1}`,
      data: lines.slice(first, first + batchSize),
      opts,
    });
  }
  try {
    await queue.addBulk(jobs);
    console.error(`Queued ${jobs.length} batches for the workers`);
    const parts = [];
    for (const { name, opts } of jobs) {
      const { target, vectors } = await resultOf(queue, opts.jobId);
      parts.push(Buffer.from(vectors, 'base64'));
      console.error(`${parts.length} of ${jobs.length}: ${name}, on ${target}`);
      await queue.remove(opts.jobId);
    }
    return Buffer.concat(parts);
  } finally {
    await queue.close();
  }
}

const [folder, corpus, output, url] = process.argv.slice(2);
if (!output) {
  console.error('usage: embed.mjs <model folder> <corpus> <output> [redis://host:port]');
  process.exit(2);
}

const lines = new TextDecoder()
  .decode(readFileSync(corpus))
  .replace(/\r?\n$/, '')
  .split(/\r?\n/);
const bytes = url
  ? await embedOnFleet(lines, folder, url)
  : await (
      await loadBatchEmbedder(folder)
    )(lines);
writeFileSync(output, bytes);
const data = new Float32Array(new Uint8Array(bytes).buffer);
const embeddings = new Tensor('float32', data, [lines.length, data.length / lines.length]);
console.log(await fingerprint({ embeddings }));
