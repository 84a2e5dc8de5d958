import { join } from 'node:path';
import { ensure, recipeOf, root } from './cache.mjs';
import { run } from './process.mjs';

/**
 * Installs the packages of a package.json, unless they are up to date.
 * @param {string} [folder] relative to the repository
 */
export async function ensurePackages(folder = '.') {
  const cwd = join(root, folder);
  // Under `npm install --omit=dev` or `npm pack --dry-run`, this npm would inherit those settings.
  const settings = ['--include=dev', '--no-dry-run', '--no-global', '--no-audit', '--no-fund'];
  await ensure(join(cwd, 'node_modules'), recipeOf(join(folder, 'package.json')), () => {
    run('npm', ['install', '--ignore-scripts', '--loglevel=error', ...settings], { cwd });
  });
}

/**
 * Runs a program of the development packages.
 * @param {string} name
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
export function runPackage(name, args, env = process.env) {
  run(join(root, 'node_modules/.bin', name), args, { cwd: root, env });
}
