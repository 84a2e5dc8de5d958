// Makes npm projects that depend on the package, as its users' do.
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cache, root } from '../../../tools/lib/cache.mjs';
import { findHost } from '../../../tools/lib/hosts.mjs';

export const HOSTS = join(root, 'tests/js/hosts');
export const DIGITS = join(root, 'examples/digits');

const QUIET = { DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1', HF_HUB_DISABLE_TELEMETRY: '1' };

/** Returns what the program prints. If it fails, so does this, with all of its output. */
export function execute(program, args, cwd = root) {
  const options = { cwd, encoding: 'utf8', maxBuffer: 2 ** 26, env: { ...process.env, ...QUIET } };
  const { status, signal, error, stdout, stderr } = spawnSync(program, args, options);
  if (status === 0) return stdout.trim();
  throw new Error(`${program} ended with ${error ?? signal ?? status}:\n${stdout}\n${stderr}`);
}

/** Jest's `test`, which skips if the system cannot have the host. `npm test` then says why. */
export const testWith = (host) => (findHost(host) || process.env.CI ? test : test.skip);

export const hostTool = (name) => join(HOSTS, 'node_modules/.bin', name);

/** Packs dist/ as it is. */
export function pack(folder) {
  const args = ['pack', '--ignore-scripts', '--silent', '--pack-destination', folder];
  return join(folder, execute('npm', args).split('\n').at(-1));
}

export function install(folder, manifest, flags = ['--ignore-scripts']) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ private: true, ...manifest }));
  execute('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', ...flags], folder);
  return folder;
}

/** The folder of a model's configuration, its tokenizer and the given files. */
export function snapshotOf(repository, ...files) {
  const download = `import sys
from huggingface_hub import snapshot_download as get
print(get(sys.argv[1], allow_patterns=["config.json", "tokenizer*", *sys.argv[2:]]))`;
  return execute(join(cache, 'references/bin/python'), ['-c', download, repository, ...files]);
}

export const miniLmFolder = () => snapshotOf('Xenova/all-MiniLM-L6-v2', 'onnx/model.onnx');
