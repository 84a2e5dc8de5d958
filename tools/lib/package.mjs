import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { dist, writeDeclarations, writeNodeBundles, writeWebBundle } from './bundle.mjs';
import { root } from './cache.mjs';
import { build } from './cmake.mjs';
import { tool } from './environments.mjs';
import { generateSources } from './generate.mjs';
import { writeLicences } from './licences.mjs';
import { ensurePackages } from './npm.mjs';
import { run } from './process.mjs';
import { finishModule } from './wasm.mjs';

const layoutFile = join(root, 'build/wasm/layout.json');

/**
 * @param {string} built
 * @param {string} name
 */
function installLibrary(built, name) {
  const draft = `${built}.stripped`;
  run(tool('x86_64-conda-linux-gnu-strip'), ['--strip-debug', '-o', draft, built]);
  // Writing into the old file would crash a process that has it loaded.
  renameSync(draft, join(dist, name));
}

/**
 * @param {'native' | 'cuda'} configuration
 * @param {string[]} checks
 */
async function makeAddon(configuration, checks) {
  const providers = configuration === 'cuda' ? ['isonnx_cuda'] : [];
  const folder = await build(configuration, ['isonnx_addon', ...providers, ...checks]);
  installLibrary(join(folder, 'isonnx.node'), `isonnx-${process.platform}-${process.arch}.node`);
  // A provider fits only the addon that it was built with.
  const provider = 'libisonnx_cuda.so';
  if (providers.length > 0) installLibrary(join(folder, provider), provider);
  else rmSync(join(dist, provider), { force: true });
}

/**
 * @param {boolean} quick
 * @param {string[]} checks
 */
async function makeModule(quick, checks) {
  const folder = await build('wasm', ['isonnx_wasm', ...checks]);
  const { binary, layout, symbols } = await finishModule(join(folder, 'isonnx_wasm.wasm'), quick);
  await writeWebBundle(binary, layout);
  writeFileSync(layoutFile, JSON.stringify(layout));
  if (symbols) copyFileSync(symbols, join(folder, 'symbols.txt'));
}

/**
 * Builds dist/.
 * @param {string[]} [targets] 'wasm', and 'native' or 'cuda'. What is left out stays as it was.
 * @param {boolean} [quick] skips wasm-opt, the symbol checks and the type declarations
 */
export async function makePackage(targets = ['native', 'wasm'], quick = false) {
  await ensurePackages();
  generateSources();
  mkdirSync(dist, { recursive: true });
  const checks = quick ? [] : ['isonnx_check_symbols'];
  for (const target of targets) {
    if (target === 'wasm') await makeModule(quick, checks);
    else if (target === 'native' || target === 'cuda') await makeAddon(target, checks);
    else throw new Error(`unknown target '${target}'; choose from native, cuda, wasm`);
  }
  writeNodeBundles(existsSync(layoutFile) ? JSON.parse(readFileSync(layoutFile, 'utf8')) : null);
  writeLicences();
  if (!quick) writeDeclarations();
}
