// Usage: scenarios.mjs <target> <scenario> <folder of the models of serving.test.mjs>
// What needs a process of its own. It prints "ok", or fails.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Worker, isMainThread, parentPort } from 'node:worker_threads';

const [target, scenario, folder] = process.argv.slice(2);
const { InferenceSession, Tensor } = await import(`isonnx/${target}`);
const create = (name, options) => InferenceSession.create(join(folder, `${name}.onnx`), options);
const sized = (...sizes) => ({ size: new Tensor('int64', sizes) });

async function startEndlessRuns() {
  const [count, pool] = [await create('count'), await create('pool')];
  void count.run({ steps: new Tensor('int64', [2 ** 52], []) });
  void pool.run(sized(1, 1, 2000, 2000));
  await delay(300);
}

/** Until it holds. The test's time limit ends a wait in vain. */
async function until(holds) {
  while (!(await holds())) await delay(100);
}

async function isResting() {
  const before = process.cpuUsage();
  await delay(200);
  const { user, system } = process.cpuUsage(before);
  return user + system < 5000;
}

const scenarios = {
  async exit() {
    await startEndlessRuns();
    process.exit(7);
  },
  async throw() {
    await startEndlessRuns();
    throw new Error('the application has failed');
  },
  async terminate() {
    if (!isMainThread) return startEndlessRuns().then(() => parentPort.postMessage('running'));
    const worker = new Worker(new URL(import.meta.url), { argv: process.argv.slice(2) });
    await once(worker, 'message');
    await worker.terminate();
    await until(isResting);
  },
  /** Node warns of more than ten listeners. */
  async 'one signal'() {
    const { signal } = new AbortController();
    const sessions = await Promise.all(
      Array.from({ length: 20 }, () => create('pool', { signal })),
    );
    await Promise.all(
      [...sessions, ...sessions].map((each) => each.run(sized(1, 1, 30, 30), { signal })),
    );
  },
  /** Runs that fit one by one succeed when they are asked for at once. */
  async crowd() {
    const session = await create('large');
    const results = await Promise.all([1, 2, 3, 4].map(() => session.run(sized(1.5e8))));
    assert.equal(new Set(results.map(({ y }) => y.data[0])).size, 1);
  },
  /** Workers end when they are idle, and others take over their stacks. */
  async retire() {
    const { setTimeout: later } = globalThis;
    globalThis.setTimeout = (action, time) => later(action, time > 1000 ? 50 : time);
    const threads = () => readdirSync('/proc/self/task').length;
    const session = await create('count', { runOn: 'background', intraOpNumThreads: 1 });
    const run = (steps, signal) =>
      session.run({ steps: new Tensor('int64', [steps], []) }, { signal });
    await run(1);
    const few = threads();
    for (let round = 0; round < 3; round++) {
      const stop = new AbortController();
      const endless = [1, 2, 3, 4].map(() => run(2 ** 52, stop.signal));
      assert.equal((await run(5)).total.data[0], 5);
      assert.ok(threads() >= few + 4);
      stop.abort();
      await Promise.allSettled(endless);
      await until(() => threads() <= few);
    }
  },
  async bomb() {
    const session = await create('large');
    const refusal = await session.run(sized(Math.ceil(totalmem() / 5))).catch((error) => error);
    assert.equal(refusal.code, 'OUT_OF_MEMORY');
  },
  async idle() {
    const session = await create('large');
    const before = process.memoryUsage.rss();
    for (let round = 0; round < 2; round++)
      await Promise.all([1, 2].map(() => session.run(sized(2e7))));
    assert.ok(process.memoryUsage.rss() > before + 200e6);
    await until(() => process.memoryUsage.rss() < before + 20e6);
  },
  async pinned() {
    const [, core] = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'));
    const args = ['-c', core, process.execPath, process.argv[1], target, 'threads', folder];
    assert.equal(execFileSync('taskset', args, { encoding: 'utf8' }), '1\nok\n');
  },
  async threads() {
    console.log(String((await create('count')).report.threads));
  },
};

await scenarios[scenario]();
console.log('ok');
