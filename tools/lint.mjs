// Usage: npm run lint -- [--fix] [--no-tidy] [file or folder...]
// Checks formatting and runs the linters, on all files by default. --fix formats them first.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { root } from './lib/cache.mjs';
import { ensureEnvironment, tool, toolchainVariables } from './lib/environments.mjs';
import { generateSources } from './lib/generate.mjs';
import { ensurePackages, runPackage } from './lib/npm.mjs';
import { main, run, runSteps } from './lib/process.mjs';
import { layerFaults } from './lint/layers.mjs';
import { tidy } from './lint/tidy.mjs';

/**
 * @param {string[]} paths
 * @returns {string[]} the files there that git does not ignore, relative to the repository
 */
function listFiles(paths) {
  const args = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--'];
  const places = paths.map((path) => resolve(process.env.INIT_CWD ?? '.', path));
  const listing = execFileSync('git', [...args, ...places], { cwd: root, encoding: 'utf8' });
  const files = listing.split('\0').filter((file) => file && existsSync(join(root, file)));
  if (files.length === 0) throw new Error(`no files in ${paths.join(', ')}`);
  return files;
}

await main(async () => {
  const options = /** @type {const} */ ({
    fix: { type: 'boolean' },
    'no-tidy': { type: 'boolean' },
  });
  const { positionals, values } = parseArgs({ options, allowPositionals: true });
  const files = listFiles(positionals);
  await ensureEnvironment('main');
  await ensurePackages();
  generateSources();

  const env = toolchainVariables();
  const fix = values.fix ? ['--fix'] : [];
  const runTool = (/** @type {string} */ name, /** @type {string[]} */ ...args) =>
    run(tool(name), args, { cwd: root });
  const [cpp, script, python] = [/\.(cpp|h|cu|cuh)$/, /\.[cm]?[jt]s$/, /\.py$/];
  /** @type {[string, RegExp, (files: string[]) => void | Promise<void>][]} */
  const linters = [
    [
      'layers',
      /^(core|js|native\/cuda)\/.*\.(cpp|h|inc|cu|cuh|ts)$/,
      (list) => {
        const faults = layerFaults(root, list);
        if (faults.length > 0) throw new Error(`\n${faults.join('\n')}`);
      },
    ],
    [
      'clang-format',
      cpp,
      (list) => runTool('clang-format', values.fix ? '-i' : '-n', '--Werror', ...list),
    ],
    [
      'prettier',
      script,
      (list) =>
        runPackage('prettier', [values.fix ? '-w' : '-c', '--log-level=warn', ...list], env),
    ],
    ['eslint', script, (list) => runPackage('eslint', ['--max-warnings=0', ...fix, ...list], env)],
    ['tsc', /^js\//, () => runPackage('tsc', ['--project', root], env)],
    [
      'tsc playground',
      /^examples\/playground\//,
      () => runPackage('tsc', ['--project', 'examples/playground'], env),
    ],
    ['ruff check', python, (list) => runTool('ruff', 'check', '--quiet', ...fix, ...list)],
    [
      'ruff format',
      python,
      (list) => runTool('ruff', 'format', '--quiet', ...(values.fix ? [] : ['--diff']), ...list),
    ],
  ];
  if (!values['no-tidy']) linters.push(['clang-tidy', /\.cpp$/, tidy]);
  const steps = linters.flatMap(([name, pattern, lint]) => {
    const list = files.filter((file) => pattern.test(file));
    return list.length > 0 ? [[name, () => lint(list)]] : [];
  });
  await runSteps(Object.fromEntries(steps));
});
