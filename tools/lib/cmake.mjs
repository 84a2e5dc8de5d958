import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { cache, ensure, recipeOf, root, sha256 } from './cache.mjs';
import { ensureEnvironment, tool, toolchainVariables } from './environments.mjs';
import { run } from './process.mjs';
import { ensureSources, sourcesRecipe } from './sources.mjs';

/** @typedef {'native' | 'wasm' | 'arm64'} Platform */

/** How many programs to run at once. */
export const jobs = process.env.CMAKE_BUILD_PARALLEL_LEVEL || String(availableParallelism());

export const nativeCompiler = tool('x86_64-conda-linux-gnu-g++');

const sanitizerFlags = '-fno-sanitize-recover=all -gline-tables-only';

/**
 * @param {'gcc' | 'clang'} compiler
 * @param {string} flags they override the project's own
 * @param {string[]} options
 * @returns {{platform: Platform, options: string[]}}
 */
function withFlags(compiler, flags, ...options) {
  if (compiler === 'clang') {
    // Its default configuration would put another protobuf on the include path.
    const sysroot = join(cache, 'main/x86_64-conda-linux-gnu/sysroot');
    const target = `--no-default-config --target=x86_64-conda-linux-gnu --sysroot=${sysroot}`;
    options.push(`-DCMAKE_CXX_COMPILER=${tool('clang++')}`, `-DCMAKE_CXX_FLAGS=${target}`);
  }
  return { platform: 'native', options: [...options, `-DISONNX_FLAGS=${flags}`] };
}

/**
 * The build folders under build/, by name.
 * @type {Record<string, {platform: Platform, options: string[]}>}
 */
export const configurations = {
  native: { platform: 'native', options: [] },
  lto: { platform: 'native', options: ['-DISONNX_LTO=ON'] },
  cuda: { platform: 'native', options: ['-DISONNX_CUDA=ON'] },
  wasm: { platform: 'wasm', options: [] },
  arm64: { platform: 'arm64', options: [] },
  // For the slow checks in tools/safety.mjs.
  address: withFlags('clang', `-O1 -fsanitize=address,undefined,fuzzer-no-link ${sanitizerFlags}`),
  // A test counts allocations with an operator new of its own.
  thread: withFlags(
    'clang',
    '-O1 -fsanitize=thread -gline-tables-only',
    '-DCMAKE_EXE_LINKER_FLAGS=-fno-sanitize-link-c++-runtime',
  ),
  'gcc-O0': withFlags('gcc', '-O0'),
  'gcc-O3': withFlags('gcc', '-O3 -march=native', '-DISONNX_LTO=ON'),
  'clang-O0': withFlags('clang', '-O0'),
  'clang-O3': withFlags('clang', '-O3 -march=native -flto=thin'),
};

/**
 * @param {Platform} platform
 * @returns {string[]}
 */
function compilerOptions(platform) {
  if (platform === 'native') return [`-DCMAKE_CXX_COMPILER=${nativeCompiler}`];
  if (platform === 'arm64') {
    const system = ['-DCMAKE_SYSTEM_NAME=Linux', '-DCMAKE_SYSTEM_PROCESSOR=aarch64'];
    const compiler = join(cache, 'arm64/bin/aarch64-conda-linux-gnu-g++');
    return [...system, `-DCMAKE_CXX_COMPILER=${compiler}`];
  }
  const emscripten = join(cache, 'main/lib/emscripten-4.0.9');
  return [`-DCMAKE_TOOLCHAIN_FILE=${emscripten}/cmake/Modules/Platform/Emscripten.cmake`];
}

/**
 * @param {{source: string, folder: string, platform: Platform, options: string[]}} project
 */
function configureProject({ source, folder, platform, options }) {
  const env = toolchainVariables();
  const args = ['-G', 'Ninja', '-S', source, '-B', folder, '--log-level=WARNING'];
  args.push(`-DISONNX_CACHE=${cache}`, ...compilerOptions(platform), ...options);
  const stamp = join(folder, '.arguments');
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== args.join('\n')) {
    run(tool('cmake'), args, { env });
    writeFileSync(stamp, args.join('\n'));
  }
}

/**
 * @param {string} folder
 * @param {string[]} targets all of them if empty
 */
function runNinja(folder, targets) {
  const env = toolchainVariables();
  run(tool('ninja'), ['-C', folder, '-j', jobs, ...targets], { env });
}

/**
 * Builds the third-party libraries once for all clones.
 * @param {Platform} platform
 * @returns {Promise<string>} their folder
 */
export async function ensureLibraries(platform) {
  await ensureEnvironment('main');
  if (platform === 'wasm') await ensureEnvironment('emscripten');
  if (platform === 'arm64') await ensureEnvironment('arm64');
  await ensureEnvironment('auxiliary');
  await ensureSources();
  const files = ['CMakeLists.txt', 'mbedtls_config.h', 'common.cmake'].map(
    (name) => `tools/libraries/${name}`,
  );
  const recipe = sha256(recipeOf('tools/environments/main.yml', ...files) + sourcesRecipe()).slice(
    0,
    12,
  );
  const folder = join(cache, 'libraries', `${platform}-${recipe}`);
  await ensure(folder, recipe, () => {
    console.error(`Building the third-party libraries for ${platform}. This happens once.`);
    // A copy, so that a build that was interrupted can be finished from any clone.
    const source = join(folder, 'recipe');
    cpSync(join(root, 'tools/libraries'), source, { recursive: true });
    configureProject({ source, folder, platform, options: [] });
    runNinja(folder, []);
  });
  return folder;
}

/**
 * Sets up whatever is missing, then configures build/<name>.
 * @param {string} name a key of `configurations`
 * @param {string[]} [definitions] more `-D` options
 * @returns {Promise<string>} the build folder
 */
export async function configure(name, definitions = []) {
  if (!Object.hasOwn(configurations, name)) {
    throw new Error(
      `unknown configuration '${name}'; choose from ${Object.keys(configurations).join(', ')}`,
    );
  }
  const { platform } = configurations[name];
  const options = [...configurations[name].options, ...definitions];
  options.push(`-DISONNX_LIBRARIES=${await ensureLibraries(platform)}`);
  if (name === 'cuda') {
    options.push(`-DCMAKE_CUDA_COMPILER=${await ensureEnvironment('cuda')}/bin/nvcc`);
    options.push(`-DCMAKE_CUDA_HOST_COMPILER=${nativeCompiler}`);
  }
  const folder = join(root, 'build', name);
  configureProject({ source: root, folder, platform, options });
  return folder;
}

/**
 * Configures build/<name> and builds CMake targets there.
 * @param {string} name a key of `configurations`
 * @param {string[]} targets all of them if empty
 * @param {string[]} [definitions] more `-D` options
 * @returns {Promise<string>} the build folder
 */
export async function build(name, targets, definitions = []) {
  const folder = await configure(name, definitions);
  runNinja(folder, targets);
  return folder;
}
