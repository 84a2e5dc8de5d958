// Usage: run.mjs [--seconds 600] [--peer-seconds 600] [--clients 16] [--model onnx/model.onnx]
// Loads examples/server over loopback, and then the same service on onnxruntime-node, with the
// settings that did best there in a short trial. Fails if an answer is wrong or memory grows.
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { ensurePackages } from '../../../tools/lib/npm.mjs';
import { snapshotOf } from '../../js/hosts/project.mjs';
import { quantile, soak } from './soak.mjs';
import { makeCorpus } from './traffic.mjs';

const option = (fallback) => ({ type: 'string', default: String(fallback) });
const { values } = parseArgs({
  options: {
    seconds: option(600),
    'peer-seconds': option(600),
    clients: option(16),
    model: option('onnx/model.onnx'),
  },
});
const [seconds, peerSeconds, clients] = [
  values.seconds,
  values['peer-seconds'],
  values.clients,
].map(Number);
const pathOf = (name) => fileURLToPath(new URL(name, import.meta.url));

/** The median of each tenth of the time. */
function memoryOf({ megabytes }) {
  const tenth = (index) => Math.floor((index * megabytes.length) / 10);
  return Array.from({ length: 10 }, (_, i) =>
    Math.round(quantile(megabytes.slice(tenth(i), tenth(i + 1)), 0.5)),
  );
}

function show(name, result) {
  const { milliseconds, megabytes, rate, complaints, ...counts } = result;
  const [median, tail] = [0.5, 0.99].map((part) => quantile(milliseconds, part).toFixed(0));
  console.log(
    `${name}: ${rate.toFixed(1)} answers a second, median ${median} ms, 99th percentile ${tail} ms`,
  );
  console.log(`  ${JSON.stringify(counts)}`);
  console.log(
    `  resident MB: ${memoryOf(result).join(' ')}; at most ${Math.max(...megabytes).toFixed(0)}`,
  );
  if (complaints) console.log(complaints);
}

await ensurePackages('tests/bench/peers');
const model = join(snapshotOf('Xenova/all-MiniLM-L6-v2', values.model), values.model);
const corpus = await makeCorpus(model, 500);

const ours = await soak([pathOf('../../../examples/server/server.mjs'), model, '0'], corpus, {
  seconds,
  clients,
});
show('isonnx', ours);
const [, warm, ...later] = memoryOf(ours);
const isSound =
  ours.otherBits + ours.wrong === 0 && !ours.complaints && Math.max(...later) < warm * 1.1;
process.exitCode = isSound ? 0 : 1;

if (peerSeconds > 0) {
  const cores = availableParallelism();
  const peerArgs = (settings) => [pathOf('./peer.mjs'), model, ...settings];
  const trials = [];
  for (const settings of [
    [1, cores],
    [cores, cores],
    [cores, 1],
  ]) {
    const { rate } = await soak(peerArgs(settings), corpus, { seconds: 10, clients });
    console.log(
      `trial of ${settings[0]} slots and ${settings[1]} threads: ${rate.toFixed(1)} a second`,
    );
    trials.push({ settings, rate });
  }
  const [{ settings }] = trials.sort((a, b) => b.rate - a.rate);
  const peer = await soak(peerArgs(settings), corpus, { seconds: peerSeconds, clients });
  show('onnxruntime-node', peer);
  console.log(`isonnx gives ${(ours.rate / peer.rate).toFixed(2)} times the answers`);
}
