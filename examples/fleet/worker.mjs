// Usage: node examples/fleet/worker.mjs <model folder> <redis://host:port> [native|wasm|cuda]
import { Worker } from 'bullmq';
import { loadBatchEmbedder, queueName } from './shared.mjs';

const [folder, url, target = 'native'] = process.argv.slice(2);
if (!url) {
  console.error('usage: worker.mjs <model folder> <redis://host:port> [native|wasm|cuda]');
  process.exit(2);
}

const embed = await loadBatchEmbedder(folder, target);

/** @param {import('bullmq').Job<string[]>} job */
async function work({ name, data }) {
  console.log(`started ${name}`);
  return { target, vectors: (await embed(data)).toString('base64') };
}

// A job whose worker dies goes to another one. That needs no care: any worker gives the same bits.
const recovery = { lockDuration: 5000, stalledInterval: 2500, maxStalledCount: 10 };
const worker = new Worker(queueName(folder), work, { connection: { url }, ...recovery });
worker.on('error', (error) => console.error(error.message));
await worker.waitUntilReady();
console.log(`ready on ${target}`);
