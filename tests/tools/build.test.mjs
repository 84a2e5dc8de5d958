// The examples, and the checks that the build makes.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root } from '../../tools/lib/cache.mjs';
import { build } from '../../tools/lib/cmake.mjs';
import { tool } from '../../tools/lib/environments.mjs';
import { scratchFolder } from '../js/fixtures.mjs';

const inRoot = { cwd: root, encoding: 'utf8' };
const compiler = tool('x86_64-conda-linux-gnu-g++');
const folder = scratchFolder();

test('the digits example reads a 2 with one fingerprint from C++ and both targets', async () => {
  const program = join(await build('native', ['predict_digit']), 'predict_digit');
  const output =
    execFileSync(program, ['examples/digits/model.onnx'], inRoot) +
    execFileSync(process.execPath, ['examples/digits/predict.mjs'], inRoot);
  expect(output.match(/prediction +2\b/g)).toHaveLength(3);
  const [first, ...others] = output.match(/[\da-f]{64}/g);
  expect(others).toEqual([first, first]);
});

const SHARED_INLINE = '[[gnu::noinline]] inline int one() { return 1; } int f() { return one(); }';

test.each([
  ['core.dir', 'float f(float x) { return __builtin_expf(x); }', "the C library's expf"],
  ['core.dir', 'double f(double x) { return __builtin_pow(x, x); }', "the C library's pow"],
  ['core.dir', 'double f(double x) { return __builtin_fmod(x, 3); }', undefined],
  ['core.dir', SHARED_INLINE, undefined],
  ['kernels_avx2.dir', SHARED_INLINE, 'defines _Z3onev'],
  ['kernels_avx2.dir', `namespace avx2 { ${SHARED_INLINE} }`, undefined],
  ['kernels_avx512.dir', 'int f(); int x = f();', 'at start-up'],
])('the symbol check in %s: %s', (place, source, complaint) => {
  const object = join(folder, place, 'sample.o');
  mkdirSync(dirname(object), { recursive: true });
  execFileSync(compiler, ['-c', '-x', 'c++', '-', '-o', object], { input: source });
  const args = [
    `-DNM=${tool('llvm-nm')}`,
    `-DFILES=${object}`,
    '-P',
    'tools/cmake/check_symbols.cmake',
  ];
  const { status, stderr } = spawnSync(tool('cmake'), args, inRoot);
  expect(status).toBe(complaint ? 1 : 0);
  expect(stderr).toContain(complaint ?? '');
});

test.each(['-ffast-math', '-ffinite-math-only'])('%s is a compile error in the core', (flag) => {
  const { status, stderr } = spawnSync(compiler, [flag, '-E', 'core/simd/target.h'], inRoot);
  expect(status).toBe(1);
  expect(stderr).toContain('#error');
});
