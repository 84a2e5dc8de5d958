// Runs clang-tidy, and remembers the files that passed by the content of all that they include.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { cache, recipeOf, root, sha256 } from '../lib/cache.mjs';
import { build, jobs } from '../lib/cmake.mjs';
import { tool } from '../lib/environments.mjs';

const passes = join(cache, 'tidy');
const sysroot = join(cache, 'main/x86_64-conda-linux-gnu/sysroot');
const commonFlags = ['--target=x86_64-conda-linux-gnu', `--sysroot=${sysroot}`, '-w'];

/**
 * @param {string[]} configurations
 * @returns {Promise<Map<string, string[]>>} each source's flags, with AVX2 where it has several sets
 */
async function readFlags(configurations) {
  const flags = new Map();
  for (const name of configurations) {
    // Ninja brings its own file, and with it the database, up to date with the list of sources.
    const database = join(await build(name, ['build.ninja']), 'compile_commands.json');
    for (const { file, command } of JSON.parse(readFileSync(database, 'utf8'))) {
      const path = relative(root, file);
      if (flags.has(path) && !command.includes('ISONNX_ISA_AVX2')) continue;
      const words = command.replaceAll('-isystem ', '-isystem').match(/(?:\\.|"[^"]*"|\S)+/g);
      const kept = words
        .map((word) => word.replace(/\\(.)|"/g, '$1').replaceAll(`${root}/`, ''))
        .filter((word) => /^-(D|I|isystem|std=|m)/.test(word));
      flags.set(path, kept);
    }
  }
  return flags;
}

/**
 * @param {string} file
 * @param {string[]} flags
 * @returns {Set<string>} the file, and the project's headers that it includes at any depth
 */
function includedBy(file, flags) {
  const folders = flags.filter((flag) => flag.startsWith('-I')).map((flag) => flag.slice(2));
  const found = new Set([file]);
  for (const path of found) {
    for (const [, name] of readFileSync(join(root, path), 'utf8').matchAll(
      /^# *include "(.+)"/gm,
    )) {
      const candidates = [dirname(path), ...folders].map((folder) => join(folder, name));
      const header = candidates.find((candidate) => existsSync(join(root, candidate)));
      if (header) found.add(header);
    }
  }
  return found;
}

/**
 * @param {string} file
 * @param {string[]} flags
 * @returns {Promise<boolean>}
 */
async function check(file, flags) {
  const inputs = ['.clang-tidy', 'tools/environments/main.yml', ...includedBy(file, flags)];
  const stamp = join(passes, sha256([file, ...flags, recipeOf(...inputs)].join()));
  if (existsSync(stamp)) return true;
  try {
    const args = ['--quiet', file, '--', ...commonFlags, ...flags];
    await promisify(execFile)(tool('clang-tidy'), args, { cwd: root, maxBuffer: 2 ** 26 });
  } catch (error) {
    console.error(error.stdout || error.message);
    return false;
  }
  writeFileSync(stamp, '');
  return true;
}

/** @param {string[]} files .cpp files, relative to the repository */
export async function tidy(files) {
  mkdirSync(passes, { recursive: true });
  const hasCuda = files.some((file) => /^(native|tests)\/cuda\//.test(file));
  const flags = await readFlags(hasCuda ? ['native', 'cuda'] : ['native']);
  const queue = [...files];
  const failed = [];
  const work = async () => {
    for (let file = queue.shift(); file; file = queue.shift()) {
      // Only the WebAssembly build has wasm/, which needs no more than the public headers.
      if (!(await check(file, flags.get(file) ?? ['-std=c++20', '-Icore/include'])))
        failed.push(file);
    }
  };
  await Promise.all(Array.from({ length: Number(jobs) }, work));
  if (failed.length > 0) throw new Error(`clang-tidy objects to ${failed.join(', ')}`);
}
