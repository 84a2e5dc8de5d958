// The installed C++ package, with the pinned compiler. `.ci/system` tries the system's.
import { copyFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { cache, root } from '../../../tools/lib/cache.mjs';
import { build, jobs } from '../../../tools/lib/cmake.mjs';
import { tool } from '../../../tools/lib/environments.mjs';
import { scratchFolder } from '../fixtures.mjs';
import { useBrowser } from './browser.mjs';
import { blocksIn } from './manual.mjs';
import { DIGITS, execute } from './project.mjs';

const scratch = scratchFolder();
const [prefix, project] = [join(scratch, 'prefix'), join(scratch, 'project')];
const model = join(DIGITS, 'model.onnx');
const program = (name, ...args) => execute(join(project, 'build', name), args);

const cmake = tool('cmake');
const libraries = join(cache, 'main/lib');
const toolchain = [
  '-GNinja',
  `-DCMAKE_MAKE_PROGRAM=${tool('ninja')}`,
  `-DCMAKE_CXX_COMPILER=${tool('x86_64-conda-linux-gnu-g++')}`,
  `-DCMAKE_C_COMPILER=${tool('x86_64-conda-linux-gnu-gcc')}`,
  `-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath,${libraries},-rpath-link,${libraries}`,
  `-DEigen3_DIR=${join(cache, 'main/share/eigen3/cmake')}`,
];

const samples = ['c', 'cpp']
  .flatMap((language) => blocksIn(language).map(([page, code]) => ({ page, language, code })))
  .filter(({ code }) => code.includes('int main('))
  .map((sample, index) => ({ ...sample, name: `${basename(sample.page, '.md')}_${index}` }));

beforeAll(async () => {
  execute(cmake, ['--install', await build('package', ['isonnx']), '--prefix', prefix]);

  cpSync(join(root, 'tests/native/package'), project, { recursive: true });
  copyFileSync(join(DIGITS, 'predict.cpp'), join(project, 'predict.cpp'));
  for (const { name, language, code } of samples)
    writeFileSync(join(project, `${name}.${language}`), code);
  const options = [`-DCMAKE_PREFIX_PATH=${prefix}`, ...toolchain];
  execute(cmake, ['-S', '.', '-B', 'build', ...options], project);
  execute(cmake, ['--build', 'build', '-j', jobs], project);
}, 1800000);

test('a project outside the checkout reads the digit, with the bits of the command', () => {
  const args = ['dist/cli.cjs', 'run', model, '-i', join(DIGITS, 'sample.json'), '--json'];
  const { fingerprint } = JSON.parse(execute(process.execPath, args));
  expect(program('predict', model)).toBe(`prediction 2\nfingerprint ${fingerprint}`);
});

test('the library exports only its API', () => {
  const args = ['--dynamic', '--defined-only', '--demangle', '--just-symbols'];
  const names = execute(tool('x86_64-conda-linux-gnu-nm'), [
    ...args,
    join(prefix, 'lib/libisonnx.so'),
  ]).split('\n');
  const headers = execute('sh', ['-c', 'cat include/isonnx/*.h'], prefix);
  const isDeclared = (name) => {
    const match = /^(?:(?:typeinfo|typeinfo name|vtable) for )?(?:isonnx::(\w+)|(isonnx_\w+))/.exec(
      name,
    );
    return match && new RegExp(`ISONNX_API.* ${match[1] ?? match[2]}\\b`).test(headers);
  };
  expect(names).toContain('isonnx_call');
  expect(names.filter((name) => !isDeclared(name))).toEqual([]);
});

test("an error reaches the host's handler and leaves its state in order", () => {
  expect(program('check', model, join(DIGITS, 'sample.json'))).toBe('INVALID_ARGUMENT');
});

test.each(samples)('the $language of $page runs', ({ name, code }) => {
  const printed = program(name);
  expect(printed).not.toBe('');
  for (const [, text] of code.matchAll(/(?:cout|printf).*\/\/ (.+)/g))
    expect(printed).toContain(text);
});

describe('a receipt from Chromium', () => {
  const { evaluate, browserTest } = useBrowser('chromium');

  browserTest('verifies with the addon and from C++, but not for a changed model', async () => {
    const script = `import('/dist/web.mjs').then(async (isonnx) => {
      const model = '/examples/digits/model.onnx';
      const inputs = await isonnx.randomInputs(await isonnx.InferenceSession.create(model), { seed: 11 });
      return (await isonnx.runWithReceipt(model, inputs, { seed: 11, hashValues: true })).receipt;
    })`;
    const receipt = join(scratch, 'receipt.json');
    writeFileSync(receipt, JSON.stringify(await evaluate({ '/': root }, {}, script)));
    const args = ['dist/cli.cjs', 'verify', model, '--receipt', receipt, '--target', 'native'];
    expect(execute(process.execPath, args)).toBe('The receipt holds on native.');
    expect(program('check', model, receipt)).toBe('holds');

    const bytes = readFileSync(model);
    bytes[5000] ^= 1;
    writeFileSync(join(scratch, 'changed.onnx'), bytes);
    expect(program('check', join(scratch, 'changed.onnx'), receipt)).toBe('model');
  });
});
