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
const commonFlags = [
  '--target=x86_64-conda-linux-gnu',
  `--sysroot=${sysroot}`,
  '-w',
  '-ferror-limit=0',
];
const batchSize = 12;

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
 * @returns {string} the file that exists once this source has passed as it is now
 */
function stampOf(file, flags) {
  const inputs = ['.clang-tidy', 'tools/environments/main.yml', ...includedBy(file, flags)];
  return join(passes, sha256([file, ...flags, recipeOf(...inputs)].join()));
}

/**
 * Checks files as one source, since the standard headers take most of the time.
 * @param {string[]} files
 * @param {string[]} flags
 * @returns {Promise<string>} the findings
 */
async function runTidy(files, flags) {
  const included = files.slice(1).flatMap((file) => ['-include', file]);
  try {
    const args = ['--quiet', files[0], '--', ...commonFlags, ...flags, ...included];
    await promisify(execFile)(tool('clang-tidy'), args, { cwd: root, maxBuffer: 2 ** 26 });
    return '';
  } catch (error) {
    return error.stdout || error.message;
  }
}

/**
 * Files' private names can clash, so a batch that does not compile is split.
 * @param {string[]} files
 * @param {string[]} flags
 * @returns {Promise<string[]>} the files that fail
 */
async function check(files, flags) {
  const stamps = files.map((file) => stampOf(file, flags));
  const findings = await runTidy(files, flags);
  if (!findings) {
    for (const stamp of stamps) writeFileSync(stamp, '');
    return [];
  }
  const errors = findings.match(/^\S+: error:/gm) ?? [];
  const blamed = files.filter((file) => errors.some((error) => error.includes(`${file}:`)));
  if (files.length === 1 || !findings.includes('[clang-diagnostic-error]')) {
    console.error(findings);
    return blamed.length > 0 ? blamed : files;
  }
  const others = files.filter((file) => !blamed.includes(file));
  const parts = blamed.length && others.length ? [blamed, others] : files.map((file) => [file]);
  const failed = [];
  for (const part of parts) failed.push(...(await check(part, flags)));
  return failed;
}

/** @param {string[]} files .cpp files, relative to the repository */
export async function tidy(files) {
  mkdirSync(passes, { recursive: true });
  const hasCuda = files.some((file) => /^(tests\/)?native\/cuda\//.test(file));
  const flagsByFile = await readFlags(hasCuda ? ['native', 'cuda'] : ['native']);
  /** @type {{files: string[], flags: string[]}[]} */
  const batches = [];
  for (const file of files) {
    // Only the WebAssembly build has wasm/, which needs no more than the core's headers.
    const flags = flagsByFile.get(file) ?? ['-std=c++20', '-Icore/include', '-Icore'];
    if (existsSync(stampOf(file, flags))) continue;
    const open = batches.find(
      (batch) => batch.files.length < batchSize && batch.flags.join() === flags.join(),
    );
    if (open) open.files.push(file);
    else batches.push({ files: [file], flags });
  }

  const failed = [];
  const work = async () => {
    for (let batch = batches.shift(); batch; batch = batches.shift()) {
      failed.push(...(await check(batch.files, batch.flags)));
    }
  };
  await Promise.all(Array.from({ length: Number(jobs) }, work));
  if (failed.length > 0) throw new Error(`clang-tidy objects to ${failed.join(', ')}`);
}
