import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root } from '../../../tools/lib/cache.mjs';
import { ensureEnvironment } from '../../../tools/lib/environments.mjs';
import { scratchFolder } from '../fixtures.mjs';
import { miniLmFolder } from './project.mjs';

const folder = scratchFolder();
const children = [];
afterAll(() => children.forEach((child) => child.kill('SIGKILL')));

/** Starts a program. `printed(pattern)` waits until its output matches. */
function start(program, ...args) {
  const child = spawn(program, args, { cwd: folder, stdio: ['ignore', 'pipe', 'inherit'] });
  children.push(child);
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  async function printed(pattern) {
    while (!pattern.test(output)) await once(child.stdout, 'data');
    return output;
  }
  return { child, printed };
}

async function startRedis() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const server = join(await ensureEnvironment('redis'), 'bin/redis-server');
  await start(server, '--bind', '127.0.0.1', '--port', port, '--save', '').printed(
    /Ready to accept/,
  );
  return `redis://127.0.0.1:${port}`;
}

test('with a worker killed midway, the fleet gives the bits of one process', async () => {
  const model = miniLmFolder();
  const lines = Array.from(
    { length: 250 },
    (_, index) => `Café ${index} serves ${'very '.repeat(index % 9)}hot tea.`,
  );
  writeFileSync(join(folder, 'corpus.txt'), `${lines.join('\n')}\n`);
  const script = (name) => join(root, 'examples/fleet', name);
  const embed = (...args) =>
    promisify(execFile)(process.execPath, [script('embed.mjs'), model, 'corpus.txt', ...args], {
      cwd: folder,
    });

  const url = await startRedis();
  const workers = ['wasm', 'wasm', 'native'].map((target) =>
    start(process.execPath, script('worker.mjs'), model, url, target),
  );
  for (const worker of workers) await worker.printed(/ready/);
  const running = embed('fleet.bin', url);
  const [, batch] = /started (.+)\n/.exec(await workers[0].printed(/started .+\n/));
  workers[0].child.kill('SIGKILL');
  const fleet = await running;

  const others = await Promise.all(workers.slice(1).map((worker) => worker.printed(/started/)));
  expect(others.join('')).toContain(`started ${batch}\n`);
  expect(fleet.stderr).toMatch(/on wasm/);
  expect(fleet.stderr).toMatch(/on native/);
  expect(fleet.stdout).toMatch(/^[\da-f]{64}\n$/);
  expect(fleet.stdout).toBe((await embed('alone.bin')).stdout);
  expect(readFileSync(join(folder, 'fleet.bin'))).toHaveLength(250 * 384 * 4);
});
