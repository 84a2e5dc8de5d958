// A contest in a Node process of its own. Loaded together, ONNX Runtime's packages would share a
// registry, and peak memory would mix.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { contest } from './contest.mjs';

const CLOCKS = {
  wall: () => performance.now(),
  cpu: () => Object.values(process.cpuUsage()).reduce((sum, part) => sum + part) / 1000,
};

let current;

export function requireRuntime(name) {
  const base = name.startsWith('isonnx') ? '../../package.json' : './peers/package.json';
  return createRequire(new URL(base, import.meta.url))(name);
}

export function setup(side) {
  current = contest(requireRuntime(side.runtime), side, CLOCKS[side.clock]);
}

export const load = (path) => current.load(path);
export const feed = (inputs) => current.feed(inputs);
export const time = (duration) => current.time(duration);
export const profile = (runs) => current.profile(runs);

/** In MiB. getrusage would not do: its peak includes the parent's size at the fork. */
export function peakMemory() {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]) / 1024;
}
