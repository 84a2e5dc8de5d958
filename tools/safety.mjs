// `npm run test:safety [-- step ...]`: the slow checks that docs/safety.md describes.
import { copyFileSync, cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { cache, root } from './lib/cache.mjs';
import { build, jobs } from './lib/cmake.mjs';
import { ensureEnvironment, tool, toolchainVariables } from './lib/environments.mjs';
import { ensureHost } from './lib/hosts.mjs';
import { makePackage } from './lib/package.mjs';
import { main, run, runSteps } from './lib/process.mjs';

const options = { cwd: root, env: toolchainVariables() };
const fuzzSeconds = process.env.FUZZ_SECONDS ?? '1200';
const fuzzFolder = join(cache, 'fuzz');

/**
 * @param {string} configuration
 * @param {string} program
 * @param {string} filter
 */
async function googleTest(configuration, program, filter) {
  const path = join(await build(configuration, [program]), program);
  run(path, ['--gtest_brief=1', `--gtest_filter=${filter}`], options);
}

/**
 * @param {string} name
 * @param {boolean} readsModels
 */
async function fuzz(name, readsModels) {
  const program = join(await build('address', [`fuzz_${name}`]), `fuzz_${name}`);
  const corpus = join(fuzzFolder, name);
  mkdirSync(corpus, { recursive: true });
  if (readsModels)
    run(tool('python'), ['tests/fuzz/seeds.py', join(cache, 'cases'), corpus], options);
  if (name === 'receipt')
    copyFileSync(join(root, 'tests/golden/receipt-1.json'), join(corpus, 'seed'));
  // A request for more than the cap fails, as it does on a small machine.
  const env = { ...options.env, ASAN_OPTIONS: 'max_allocation_size_mb=256' };
  const limits = ['-rss_limit_mb=2048', '-malloc_limit_mb=2147483647', '-timeout=60'];
  const length = `-max_len=${readsModels ? 12000 : 300}`;
  const args = [
    `-max_total_time=${fuzzSeconds}`,
    `-artifact_prefix=${corpus}-`,
    '-print_final_stats=1',
  ];
  run(program, [...args, ...limits, length, corpus], { ...options, env });
}

/** @param {string[]} args of a script, after the target */
async function onBothTargets(/** @type {string} */ script, ...args) {
  await makePackage();
  for (const target of ['native', 'wasm'])
    run(process.execPath, [script, target, ...args], options);
}

/** @param {string} configuration */
const goldens = (configuration) => () =>
  googleTest(configuration, 'test_models', 'backend.*:reported.*:real.*');

/** @type {Record<string, () => Promise<void>>} */
const steps = {
  async address() {
    await ensureHost('de_DE.ISO-8859-1');
    const args = [
      '--test-dir',
      await build('address', ['isonnx_tests']),
      '--output-on-failure',
      '-j',
      jobs,
    ];
    const env = {
      ...options.env,
      ASAN_OPTIONS: 'allocator_may_return_null=1:alloc_dealloc_mismatch=0',
      GTEST_FILTER: '-light.*:real_scalar.*',
    };
    run(tool('ctest'), [...args, '--timeout', '7200'], { env });
  },
  async sequences() {
    await makePackage();
    const folder = await build('address', ['isonnx_addon']);
    const dist = join(folder, 'dist');
    cpSync(join(root, 'dist'), dist, { recursive: true });
    copyFileSync(join(folder, 'isonnx.node'), join(dist, 'isonnx-linux-x64.node'));
    const env = {
      ...options.env,
      LD_PRELOAD: join(cache, 'main/lib/clang/21/lib/linux/libclang_rt.asan-x86_64.so'),
      // Node does not free all its memory as it exits.
      ASAN_OPTIONS: 'detect_leaks=0:allocator_may_return_null=1',
    };
    const args = ['--expose-gc', 'tests/safety/sequences.mjs', 'native', '1000', dist];
    run(process.execPath, args, { ...options, env });
  },
  async thread() {
    await googleTest('thread', 'test_session', 'Session.*:Threads.*:Stopping.*:Limits.*');
    await googleTest('thread', 'test_ops', 'Loop.*');
  },
  'gcc-O0': goldens('gcc-O0'),
  'gcc-O3': goldens('gcc-O3'),
  'clang-O0': goldens('clang-O0'),
  'clang-O3': goldens('clang-O3'),
  'fuzz-load': () => fuzz('load', true),
  'fuzz-run': () => fuzz('run', true),
  'fuzz-text': () => fuzz('text', false),
  'fuzz-message': () => fuzz('message', false),
  'fuzz-receipt': () => fuzz('receipt', true),
  damage: () => onBothTargets('tests/safety/damage.mjs', '10000'),
  large: () => onBothTargets('tests/safety/large-model.mjs'),
};

await main(async () => {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(steps);
  const unknown = names.find((name) => !Object.hasOwn(steps, name));
  if (unknown)
    throw new Error(`unknown step '${unknown}'; choose from ${Object.keys(steps).join(', ')}`);
  await ensureEnvironment('main');
  run(join(root, 'tests/data/prepare.sh'), []);
  await runSteps(Object.fromEntries(names.map((name) => [name, steps[name]])));
});
