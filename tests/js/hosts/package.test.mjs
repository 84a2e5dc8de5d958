// The package as users get it: installed, checked, and put through their bundlers.
import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { root } from '../../../tools/lib/cache.mjs';
import { tool } from '../../../tools/lib/environments.mjs';
import { scratchFolder } from '../fixtures.mjs';
import { ISOLATED, useBrowser } from './browser.mjs';
import { DIGITS, HOSTS, execute, hostTool, install, pack } from './project.mjs';

const scratch = scratchFolder();
const project = join(scratch, 'project');
let tarball;

beforeAll(() => {
  tarball = pack(scratch);
  install(project, { dependencies: { isonnx: `file:${tarball}` } }, []);
  for (const name of ['digit.mjs', 'types.mts'])
    copyFileSync(join(HOSTS, 'apps', name), join(project, name));
});

/** Gives the digit that the entry point reads, and the target that it used. */
function readDigit(folder, entry, inputType) {
  const load =
    inputType === 'module' ? `import * as ort from '${entry}'` : `const ort = require('${entry}')`;
  const script = `${load};
    const { data, dims } = ${readFileSync(join(DIGITS, 'sample.json'))};
    ort.InferenceSession.create(process.argv[1])
      .then((session) => session.run({ image: new ort.Tensor('float32', data, dims) }))
      .then(({ probabilities }) => probabilities.data.findIndex((p) => p > 0.5))
      .then(async (digit) => console.log('%d %s', digit, (await ort.runtimeInfo()).target));`;
  const args = [`--input-type=${inputType}`, '-e', script, join(DIGITS, 'model.onnx')];
  return execute(process.execPath, args, folder);
}

function expectEntryPoints(folder) {
  const entries = { '': 'native', '/native': 'native', '/wasm': 'wasm', '/webgpu': 'wasm' };
  for (const [entry, target] of Object.entries(entries)) {
    for (const inputType of ['module', 'commonjs']) {
      expect(readDigit(folder, `isonnx${entry}`, inputType)).toBe(`2 ${target}`);
    }
  }
}

test('installed from the tarball, every entry point works', () => expectEntryPoints(project));

// npm builds the last commit in a clone of its own.
test('installed from a git URL, every entry point works', () => {
  const dependencies = { isonnx: `git+file://${root}` };
  expectEntryPoints(install(join(scratch, 'git'), { dependencies }, []));
}, 1800000);

test('without an addon for the platform, isonnx runs WebAssembly', () => {
  const folder = install(join(scratch, 'other'), { dependencies: { isonnx: `file:${tarball}` } });
  rmSync(join(folder, `node_modules/isonnx/dist/isonnx-${process.platform}-${process.arch}.node`));
  expect(readDigit(folder, 'isonnx', 'module')).toBe('2 wasm');
  expect(() => readDigit(folder, 'isonnx/native', 'module')).toThrow("use 'isonnx/wasm'");
});

test('publint and are-the-types-wrong find nothing', () => {
  const node = tool('node');
  expect(execute(node, [hostTool('publint'), 'run', '--strict', tarball])).toContain('All good');
  const args = [tarball, '--no-definitely-typed', '--entrypoints', '.', 'wasm', 'native', 'webgpu'];
  expect(execute(node, [hostTool('attw'), ...args])).toContain('No problems found');
});

test("the declarations fit onnxruntime-common's", () => {
  const flags = ['--strict', '--noEmit', '--target', 'es2022', '--module', 'node16'];
  expect(execute(join(root, 'node_modules/.bin/tsc'), [...flags, 'types.mts'], project)).toBe('');
});

test('the module is at most 1.3 MB gzipped', () => {
  expect(gzipSync(readFileSync(join(root, 'dist/isonnx.wasm')), { level: 9 }).length).toBeLessThan(
    1.3e6,
  );
});

describe('with no configuration', () => {
  const { evaluate, browserTest } = useBrowser('chromium');
  const WEBPACK = `require(process.argv[1])({ mode: 'production', entry: './digit.mjs' }, (error, stats) => {
    if (error || stats.hasErrors()) throw error ?? new Error(stats.toString());
  })`;
  const bundlers = {
    esbuild() {
      const args = ['digit.mjs', '--bundle', '--minify', '--outfile=dist/main.js'];
      execute(join(root, 'node_modules/.bin/esbuild'), args, project);
      return '/main.js';
    },
    webpack() {
      execute(tool('node'), ['-e', WEBPACK, join(HOSTS, 'node_modules/webpack')], project);
      return '/main.js';
    },
    vite() {
      writeFileSync(
        join(project, 'index.html'),
        '<script type="module" src="/digit.mjs"></script>',
      );
      execute(tool('node'), [hostTool('vite'), 'build'], project);
      return /src="(.+?)"/.exec(readFileSync(join(project, 'dist/index.html'), 'utf8'))[1];
    },
  };

  browserTest.each(Object.keys(bundlers))('%s bundles a page that works', async (name) => {
    const folders = { '/digits/': DIGITS, '/': join(project, 'dist') };
    rmSync(folders['/'], { recursive: true, force: true });
    const script = `import('${bundlers[name]()}').then(() => result)`;
    for (const headers of [{}, ISOLATED]) expect(await evaluate(folders, headers, script)).toBe(2);
  });
});
