import { spawnSync } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';

/**
 * Runs a program with its output shown, and throws if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(program, args, options = {}) {
  const result = spawnSync(program, args, { stdio: 'inherit', ...options });
  if (result.error) throw new Error(`cannot run ${program}: ${result.error.message}`);
  if (result.status !== 0) {
    const command = [program, ...args].join(' ').replace(/(?<=^.{200}).+/, '...');
    throw new Error(`${command} ended with ${result.signal ?? result.status}`);
  }
}

/**
 * @param {string} program
 * @returns {boolean}
 */
export function isInstalled(program) {
  return spawnSync(program, ['--version'], { stdio: 'ignore' }).status === 0;
}

/**
 * Runs `action` while no other process holds `path`. The lock belongs to the open file, so the
 * kernel drops it even if this process is killed.
 * @param {string} path
 * @param {() => void | Promise<void>} action
 */
export async function withLock(path, action) {
  mkdirSync(dirname(path), { recursive: true });
  const file = openSync(path, 'w');
  try {
    /** @type {import('node:child_process').StdioOptions} */
    const stdio = ['ignore', 'inherit', 'inherit', file];
    if (spawnSync('flock', ['--nonblock', '3'], { stdio }).status !== 0) {
      console.error(`Waiting for another build that holds ${path}`);
      run('flock', ['3'], { stdio });
    }
    await action();
  } finally {
    closeSync(file);
  }
}

/**
 * Runs every step, even after a failure, and then throws if any failed.
 * @param {Record<string, () => unknown>} steps by name
 */
export async function runSteps(steps) {
  const failed = [];
  for (const [name, step] of Object.entries(steps)) {
    const began = performance.now();
    try {
      await step();
      console.error(`${name}: passed in ${((performance.now() - began) / 1000).toFixed(0)} s`);
    } catch (error) {
      console.error(`${name}: FAILED: ${String(error.message).slice(0, 2000)}`);
      failed.push(name);
    }
  }
  if (failed.length > 0) throw new Error(`failed: ${failed.join(', ')}`);
}

/**
 * Runs a script's body, and reports a failure in one line.
 * @param {() => void | Promise<void>} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    console.error(`error: ${error instanceof Error ? error.message : error}`);
    process.exitCode = 1;
  }
}
