// Drives the presets of CMakePresets.json, after setting up what they name.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename, join } from 'node:path';
import { cache, ensure, recipeOf, root } from './cache.mjs';
import { ensureEnvironment, tool, toolchainVariables } from './environments.mjs';
import { ensurePackages } from './npm.mjs';
import { run } from './process.mjs';
import { ensureSources, sourcesRecipe } from './sources.mjs';

/** @typedef {'native' | 'wasm' | 'arm64'} Platform */

/** How many programs to run at once. */
export const jobs = process.env.CMAKE_BUILD_PARALLEL_LEVEL || String(availableParallelism());

const presetsFile = 'CMakePresets.json';
const toolchainOf = (/** @type {string} */ name) => `tools/cmake/toolchains/${name}.cmake`;

/** @param {string[]} args */
function cmake(...args) {
  run(tool('cmake'), args, { cwd: root, env: toolchainVariables() });
}

/**
 * Builds the third-party libraries once for all clones.
 * @param {Platform} platform
 */
async function ensureLibraries(platform) {
  await ensureEnvironment('main');
  if (platform === 'wasm') await ensureEnvironment('emscripten');
  if (platform === 'arm64') await ensureEnvironment('arm64');
  await ensureEnvironment('auxiliary');
  await ensureSources();
  const files = [
    'tools/environments/main.yml',
    'tools/libraries/CMakeLists.txt',
    'tools/cmake/abi.cmake',
  ];
  const prefix = join(cache, 'libraries', platform);
  await ensure(prefix, recipeOf(...files) + sourcesRecipe(), () => {
    console.error(`Building the third-party libraries for ${platform}. This happens once.`);
    const folder = join(root, 'build', `libraries-${platform}`);
    const options = ['--toolchain', join(root, toolchainOf(platform)), '--install-prefix', prefix];
    cmake(
      '--fresh',
      '-GNinja',
      '-S',
      'tools/libraries',
      '-B',
      folder,
      '--log-level=WARNING',
      ...options,
    );
    cmake('--build', folder, '-j', jobs, '--target', 'install');
    rmSync(folder, { recursive: true });
  });
}

/**
 * Sets up whatever is missing, then configures build/<preset>.
 * @param {string} preset
 * @param {string[]} definitions more `-D` options
 * @returns {Promise<string>} the build folder
 */
async function configure(preset, definitions) {
  /** @type {{name: string, hidden?: boolean, toolchainFile?: string}[]} */
  const presets = JSON.parse(readFileSync(join(root, presetsFile), 'utf8')).configurePresets;
  const pinned = presets.filter(({ name, hidden }) => !hidden && name !== 'default');
  const chosen = pinned.find(({ name }) => name === preset);
  if (!chosen) {
    throw new Error(
      `unknown preset '${preset}'; choose from ${pinned.map(({ name }) => name).join(', ')}`,
    );
  }
  const toolchain = basename(chosen.toolchainFile ?? '', '.cmake');
  const platform = toolchain === 'wasm' || toolchain === 'arm64' ? toolchain : 'native';
  await ensureLibraries(platform);
  if (platform === 'native') await ensurePackages();
  if (preset === 'cuda') await ensureEnvironment('cuda');

  // CMake keeps a toolchain's first values, so a change to one needs a fresh start.
  const folder = join(root, 'build', preset);
  const stamp = join(folder, '.recipe');
  const toolchains = ['pinned', 'clang', platform].map(toolchainOf);
  const recipe = [cache, recipeOf(presetsFile, ...toolchains), ...definitions].join('\n');
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== recipe) {
    cmake('--preset', preset, '--fresh', '--log-level=WARNING', ...definitions);
    writeFileSync(stamp, recipe);
  }
  return folder;
}

/**
 * Configures build/<preset> and builds CMake targets there.
 * @param {string} preset
 * @param {string[]} targets all of them if empty
 * @param {string[]} [definitions] more `-D` options
 * @returns {Promise<string>} the build folder
 */
export async function build(preset, targets, definitions = []) {
  const folder = await configure(preset, definitions);
  cmake('--build', folder, '-j', jobs, ...targets.flatMap((target) => ['--target', target]));
  return folder;
}
