// The golden fingerprints hold in every JavaScript engine.
import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';
import { tool } from '../../../tools/lib/environments.mjs';
import { findHost } from '../../../tools/lib/hosts.mjs';
import { listCases } from '../../support/cases.mjs';
import { GOLDEN_DIGITS, readGolden } from '../../support/golden.mjs';
import { writeManifest } from '../../support/manifest.mjs';
import { scratchFolder } from '../fixtures.mjs';
import { ISOLATED, useBrowser } from './browser.mjs';
import { HOSTS, execute, testWith } from './project.mjs';

const MINUTES = 60000;
const folder = scratchFolder();
const REAL = [
  'minilm',
  'minilm-q8',
  'ocr-classifier',
  'ocr-detector',
  'ocr-recognizer',
  'resnet50',
  'silero-vad',
];
const names = [
  ...REAL.map((name) => `real/${name}`),
  ...['reported', 'kernels'].flatMap(listCases),
];
const golden = new Map(['real', 'reported', 'kernels'].flatMap((suite) => [...readGolden(suite)]));

beforeAll(() => {
  const options = { intraOpNumThreads: 2 };
  writeManifest(
    folder,
    names.map((name) => ({ label: name, name, options })),
  );
  for (const name of ['isonnx.wasm', 'isonnx-portable.wasm']) {
    symlinkSync(join(root, 'dist', name), join(folder, name));
  }
});

function expectGolden({ fingerprints, ...info }, expectedInfo) {
  const short = (name) => fingerprints[name].map((hash) => hash.slice(0, GOLDEN_DIGITS));
  expect(names.map((name) => [name, short(name)])).toEqual(
    names.map((name) => [name, golden.get(name)]),
  );
  expect(info).toMatchObject({ ...expectedInfo, skippedInstructionSets: [] });
}

// Or JavaScriptCore on ARM loses halves of vectors, once it has optimized a function without one.
test.each(['isonnx.wasm', 'isonnx-portable.wasm'])('each function of %s has a vector', (name) => {
  const args = ['-d', '--no-show-raw-insn', join(folder, name)];
  const listing = execFileSync(tool('llvm-objdump'), args, { maxBuffer: 2 ** 29 }).toString(
    'latin1',
  );
  const [, functions] = /# (\d+) functions in section/.exec(listing);
  expect(listing.match(/^\s*\.local\b.*v128$/gm)).toHaveLength(Number(functions));
});

const platform = `linux-${process.arch}`;
const bun = join(HOSTS, `node_modules/@oven/bun-${platform}/bin/bun`);
const deno = join(HOSTS, `node_modules/@deno/${platform}-glibc/deno`);

describe.each(['wasm', 'native'])('isonnx/%s', (target) => {
  test.each([
    [`Node ${process.versions.node}`, process.execPath, []],
    ["the toolchain's Node", tool('node'), []],
    ['Bun', bun, ['--no-install']],
    ['Deno', deno, ['run', '--allow-all', '--no-lock', '--cached-only']],
  ])('in %s', (_, program, flags) => {
    const output = execute(program, [...flags, join(HOSTS, 'golden-server.mjs'), target, folder]);
    expectGolden(JSON.parse(output), { target, threads: true });
  });
});

testWith('jsc')('in JavaScriptCore, with a compiled module and the software FMA', () => {
  const output = execute(
    findHost('jsc'),
    ['-m', join(HOSTS, 'golden-jsc.mjs'), '--', 'compiled'],
    folder,
  );
  expectGolden(JSON.parse(output), { instructionSets: ['wasm'], threads: false });
});

testWith('jsc')('in JavaScriptCore, with as much of relaxed SIMD as it has', () => {
  const args = ['--useWasmRelaxedSIMD=true', '-m', join(HOSTS, 'golden-jsc.mjs')];
  expectGolden(JSON.parse(execute(findHost('jsc'), args, folder)), { threads: false });
});

describe.each(['chromium', 'firefox'])('in %s', (name) => {
  const { evaluate, browserTest } = useBrowser(name);
  const folders = { '/dist/': join(root, 'dist'), '/data/': folder, '/': join(HOSTS, 'pages') };

  browserTest.each([true, false])(
    'isolated: %p',
    async (threads) => {
      const script = "import('/golden-page.mjs').then((page) => page.default)";
      expectGolden(await evaluate(folders, threads ? ISOLATED : {}, script), { threads });
    },
    5 * MINUTES,
  );
});
