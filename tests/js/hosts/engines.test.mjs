// The golden fingerprints hold in every JavaScript engine.
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';
import { tool } from '../../../tools/lib/environments.mjs';
import { listCases, readCase } from '../../support/cases.mjs';
import { GOLDEN_DIGITS, readGolden } from '../../support/golden.mjs';
import { scratchFolder } from '../fixtures.mjs';
import { ISOLATED, useBrowser } from './browser.mjs';
import { HOSTS, execute } from './project.mjs';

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
const names = [...REAL.map((name) => `real/${name}`), ...listCases('reported')];
const golden = new Map([...readGolden('real'), ...readGolden('reported')]);

beforeAll(() => {
  let files = 0;
  const describeInput = ([input, { type, dims, data }]) => {
    if (type === 'string') return { input, type, dims, strings: data };
    writeFileSync(join(folder, `${++files}.bin`), data);
    return { input, type, dims, storage: data.constructor.name, file: `${files}.bin` };
  };
  const manifest = names.map((name, index) => {
    const { model, dataSets } = readCase(name);
    symlinkSync(model, join(folder, `${index}.onnx`));
    const inputs = dataSets.map((data) => Object.entries(data.inputs).map(describeInput));
    return { name, model: `${index}.onnx`, dataSets: inputs };
  });
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify(manifest));
  symlinkSync(join(root, 'dist/isonnx-portable.wasm'), join(folder, 'isonnx-portable.wasm'));
});

function expectGolden({ fingerprints, ...info }, expectedInfo) {
  const short = (name) => fingerprints[name].map((hash) => hash.slice(0, GOLDEN_DIGITS));
  expect(names.map((name) => [name, short(name)])).toEqual(
    names.map((name) => [name, golden.get(name)]),
  );
  expect(info).toMatchObject(expectedInfo);
}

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

test('in JavaScriptCore, with a compiled module and the software FMA', () => {
  const output = execute('jsc', ['-m', join(HOSTS, 'golden-jsc.mjs')], folder);
  expectGolden(JSON.parse(output), { instructionSets: ['wasm'], threads: false });
});

describe.each(['chromium', 'firefox'])('in %s', (name) => {
  const { evaluate } = useBrowser(name);
  const folders = { '/dist/': join(root, 'dist'), '/data/': folder, '/': join(HOSTS, 'pages') };

  test.each([true, false])(
    'isolated: %p',
    async (threads) => {
      const script = "import('/golden-page.mjs').then((page) => page.default)";
      expectGolden(await evaluate(folders, threads ? ISOLATED : {}, script), { threads });
    },
    5 * MINUTES,
  );
});
