// `npm test`: builds everything, then runs GoogleTest on both targets, Jest, and emulated machines.
// Usage: npm test [-- native|wasm|lto|jest|hosts|machines ...]
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { root } from './lib/cache.mjs';
import { build, jobs } from './lib/cmake.mjs';
import { ensureEnvironment, tool, toolchainVariables } from './lib/environments.mjs';
import { ensurePackages } from './lib/npm.mjs';
import { Omissions } from './lib/omissions.mjs';
import { makePackage } from './lib/package.mjs';
import { main, run, runSteps } from './lib/process.mjs';

const omissions = new Omissions();

/** @param {string} configuration */
async function googleTest(configuration) {
  const folder = await build(configuration, []);
  const args = ['--test-dir', folder, '--output-on-failure', '--no-tests=error', '-j', jobs];
  run(tool('ctest'), args, { env: toolchainVariables() });
}

/** @param {string[]} args */
async function jest(args) {
  await makePackage();
  run('npm', ['run', '--silent', 'jest', '--', `--maxWorkers=${jobs}`, ...args], { cwd: root });
}

// Tests in browsers, other runtimes, bundlers and applications.
const hosts = 'tests/js/hosts';

/** @type {Record<string, () => Promise<void>>} */
const suites = {
  async native() {
    await omissions.provideFor('the test of an odd host', ['de_DE.ISO-8859-1']);
    await googleTest('native');
  },
  wasm: () => googleTest('wasm'),
  // Link-time optimization has broken another runtime's isnan after a cast from "NaN".
  async lto() {
    const folder = await build('lto', ['test_models']);
    const program = join(folder, 'test_models');
    const filter = '--gtest_filter=reported.cast_string*:reported.*nan*';
    const listing = execFileSync(program, [filter, '--gtest_list_tests'], { cwd: root });
    if (!listing.includes('cast_string')) throw new Error('the cast-string cases are missing');
    run(program, [filter, '--gtest_brief=1'], { cwd: root });
  },
  jest: () => jest(['--testPathIgnorePatterns', hosts]),
  async hosts() {
    await ensurePackages(hosts);
    await omissions.provideFor('the tests in Chromium', ['chromium']);
    await omissions.provideFor('the tests in Firefox', ['firefox']);
    await omissions.provideFor('the test in JavaScriptCore', ['jsc']);
    await jest([hosts]);
  },
  async machines() {
    await makePackage();
    // They need packages that may only just have been installed.
    const { checkMachines } = await import('../tests/machines/check.mjs');
    const { machines, quickCases } = await import('../tests/machines/machines.mjs');
    await checkMachines(machines, quickCases, omissions);
  },
};

await main(async () => {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(suites);
  const unknown = names.find((name) => !Object.hasOwn(suites, name));
  if (unknown)
    throw new Error(`unknown suite '${unknown}'; choose from ${Object.keys(suites).join(', ')}`);
  await ensureEnvironment('main');
  await ensurePackages();
  run(join(root, 'tests/data/prepare.sh'), []);
  const steps = Object.fromEntries(names.map((name) => [name, suites[name]]));
  await runSteps(steps).finally(() => omissions.report());
});
