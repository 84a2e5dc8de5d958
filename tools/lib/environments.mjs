import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { cache, ensure, recipeOf, root } from './cache.mjs';
import { isInstalled, run } from './process.mjs';

/**
 * @typedef {'main' | 'emscripten' | 'auxiliary' | 'cuda' | 'redis' | 'exporters' | 'arm64'} EnvironmentName
 */

export const emscripten = join(cache, 'main/lib/emscripten-4.0.9');

function findCondaClient() {
  const client = ['micromamba', 'mamba', 'conda'].find(isInstalled);
  if (!client) throw new Error('the toolchain needs micromamba, mamba or conda on PATH');
  return client;
}

/**
 * Installs tools/environments/<name>.yml, or updates the installation when that file has changed.
 * @param {EnvironmentName} name
 * @returns {Promise<string>} the environment's folder
 */
export async function ensureEnvironment(name) {
  const isAddition = name === 'emscripten';
  const prefix = isAddition ? await ensureEnvironment('main') : join(cache, name);
  const stamped = isAddition ? emscripten : prefix;
  const file = `tools/environments/${name}.yml`;
  await ensure(stamped, recipeOf(file), () => {
    console.error(`Installing the ${name} toolchain in ${prefix}`);
    const client = findCondaClient();
    const update = client === 'micromamba' ? ['install', '--yes'] : ['env', 'update'];
    const command = existsSync(join(prefix, 'conda-meta')) ? update : ['env', 'create', '--yes'];
    run(client, [...command, '--prefix', prefix, '--file', join(root, file)]);
  });
  return prefix;
}

/**
 * @param {string} name
 * @returns {string} the path of a program of the main environment
 */
export function tool(name) {
  return join(cache, 'main', 'bin', name);
}

/**
 * Variables for the pinned tools. The user's compiler flags are left out: `-march` breaks
 * Emscripten, and fast-math would change results.
 * @returns {NodeJS.ProcessEnv}
 */
export function toolchainVariables() {
  /** @type {NodeJS.ProcessEnv} */
  const variables = {
    ...process.env,
    PATH: join(cache, 'main', 'bin') + delimiter + process.env.PATH,
    EM_BINARYEN_ROOT: join(cache, 'auxiliary'),
    EM_CACHE: join(cache, 'emscripten'),
  };
  for (const name of ['CFLAGS', 'CXXFLAGS', 'CPPFLAGS', 'LDFLAGS']) delete variables[name];
  return variables;
}
