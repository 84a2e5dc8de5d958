// Writes the JavaScript of dist/.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { root } from './cache.mjs';
import { runPackage } from './npm.mjs';

/** @typedef {import('../../js/wasm/variants.js').Layout} Layout */

export const dist = join(root, 'dist');

const require = createRequire(import.meta.url);
const exportedNames =
  'InferenceSession, IsonnxError, Tensor, chromeTrace, convertToInteger, env, fingerprint, ' +
  'optimizeModel, profileTable, randomInputs, runWithReceipt, runtimeInfo, verifyReceipt';

/**
 * @param {string} entry relative to js/
 * @param {import('esbuild').BuildOptions} options
 * @param {Record<string, unknown>} [constants] for the `declare const`s of the source
 * @returns {string}
 */
function bundle(entry, options, constants = {}) {
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const values = Object.entries({ PACKAGE_VERSION: version, ...constants });
  /** @type {import('esbuild')} */
  const esbuild = require('esbuild');
  const { outputFiles } = esbuild.buildSync({
    absWorkingDir: root,
    entryPoints: [join('js', entry)],
    bundle: true,
    target: ['es2022', 'safari16.4'],
    define: Object.fromEntries(values.map(([name, value]) => [name, JSON.stringify(value)])),
    ...options,
    write: false,
  });
  return outputFiles[0].text;
}

/**
 * @param {string} name
 * @param {string | Uint8Array} content
 */
function write(name, content) {
  writeFileSync(join(dist, name), content);
}

/** @param {Layout | null} layout null for a package without WebAssembly */
export function writeNodeBundles(layout) {
  /** @type {import('esbuild').BuildOptions} */
  const options = { platform: 'node', format: 'cjs' };
  write('node.cjs', bundle('node/index.ts', options, { WASM_LAYOUT: layout }));
  write('worker.cjs', bundle('node/worker.ts', options, { WASM_LAYOUT: layout }));
  const command = bundle('cli/main.ts', options, { WASM_LAYOUT: layout });
  writeFileSync(join(dist, 'cli.cjs'), `#!/usr/bin/env node\n${command}`, { mode: 0o755 });
  for (const entry of ['index', 'wasm', 'native']) {
    // Node finds a CommonJS module's names by reading its text, so they are spelled out.
    const names = `const { ${exportedNames} }`;
    const load = `require('./node.cjs').${entry}`;
    write(`${entry}.cjs`, `${names} = ${load};\nmodule.exports = { ${exportedNames} };\n`);
    const head = `import api from './${entry}.cjs';\n`;
    write(`${entry}.mjs`, `${head}export ${names} = api;\nexport default api;\n`);
  }
}

/**
 * Writes the files for hosts that compile a module ahead of time, and the bundle for browsers.
 * @param {Buffer} binary
 * @param {Layout} layout
 */
export async function writeWebBundle(binary, layout) {
  const source = Buffer.from(bundle('wasm/variants.ts', { format: 'esm' })).toString('base64');
  /** @type {import('../../js/wasm/variants.js')} */
  const { adapt } = await import(`data:text/javascript;base64,${source}`);
  for (const relaxed of [true, false]) {
    const variant = new Uint8Array(binary);
    adapt(variant, layout, { threads: false, relaxed });
    write(relaxed ? 'isonnx.wasm' : 'isonnx-portable.wasm', variant);
  }

  const constants = {
    WASM_LAYOUT: layout,
    WASM_BINARY: gzipSync(binary, { level: 9 }).toString('base64'),
    WORKER_SCRIPT: bundle('web/worker.ts', { minify: true }, { WASM_LAYOUT: layout }),
  };
  write('web.mjs', bundle('web/index.ts', { format: 'esm' }, constants));

  // A classic script with the model in it, since a page on file:// can import and fetch nothing.
  const loader = /** @type {const} */ ({ '.onnx': 'binary' });
  const playground = bundle('../examples/playground/page.ts', { loader }, constants);
  writeFileSync(join(root, 'examples/playground/bundle.js'), playground);
}

export function writeDeclarations() {
  runPackage('tsc', ['--project', root]);
  write('types/index.d.ts', "export * from './web/exports.js';\n");
  const head = "import * as api from './index.js';\nexport * from './index.js';\n";
  write('types/index.d.mts', `${head}export default api;\n`);
}
