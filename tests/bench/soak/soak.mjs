import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { Traffic } from './traffic.mjs';

export const quantile = (values, part) =>
  values.toSorted((a, b) => a - b)[Math.floor(part * (values.length - 1))];

/** Starts a server, loads it with requests and reloads, and ends it. */
export async function soak(args, corpus, { seconds, clients = 16, reloadSeconds = 30 }) {
  const server = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'pipe'] });
  const timers = [];
  try {
    let complaints = '';
    server.stderr.on('data', (chunk) => (complaints += chunk));
    const lines = createInterface(server.stdout);
    const [url] = await Promise.race([once(lines, 'line'), once(lines, 'close')]);
    if (!url) throw new Error(`the server did not start: ${complaints}`);
    let reloads = 0;
    lines.on('line', () => reloads++);
    const megabytes = [];
    const resident = () =>
      /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))[1];
    timers.push(setInterval(() => megabytes.push(resident() / 1024), 1000));
    timers.push(setInterval(() => server.kill('SIGHUP'), reloadSeconds * 1000));
    const traffic = new Traffic(url, corpus);
    await traffic.run(clients, seconds);
    const { counts, milliseconds } = traffic;
    return {
      ...counts,
      reloads,
      complaints,
      milliseconds,
      megabytes,
      rate: counts.answered / seconds,
    };
  } finally {
    timers.forEach(clearInterval);
    server.kill('SIGKILL');
  }
}
