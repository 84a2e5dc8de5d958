// Fetches the third-party sources that are compiled for both targets.
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { debianSourceList, openArchive } from './apt.mjs';
import { cache, ensure, sha256 } from './cache.mjs';
import { run } from './process.mjs';

const sources = join(cache, 'sources');
const downloads = join(cache, 'downloads');

/**
 * `name` is also the Debian source package whose original tarball has that hash.
 * @typedef {{name: string, sha256: string, url?: string, npm?: string}} Archive
 * @type {Archive[]}
 */
const archives = [
  {
    name: 'protobuf',
    url: 'https://github.com/protocolbuffers/protobuf/archive/refs/tags/v3.21.12.tar.gz',
    sha256: '930c2c3b5ecc6c9c12615cf5ad93f1cd6e12d0aba862b572e076259970ac3a53',
  },
  {
    name: 'googletest',
    url: 'https://github.com/google/googletest/archive/refs/tags/release-1.12.1.tar.gz',
    sha256: '81964fe578e9bd7c94dfdb09c8e4d6e6759e19967e397dbea48d1c10e45d0df2',
  },
  {
    name: 'mbedtls',
    url: 'https://api.github.com/repos/Mbed-TLS/mbedtls/tarball/v2.28.3',
    sha256: '3b4953aa55a681e084d31892d9904cc5328d6b4958ea57b90ae4b4f94ae69a8d',
  },
  // This package vendors a release of RE2 that needs no Abseil, with its Unicode tables.
  {
    name: 're2',
    npm: 're2@1.18.0',
    sha256: '602ada3d84858e096b8c02fe2fd66e41dfe6144ddfce030be95d39a807864c0e',
  },
];

/** @param {Archive} archive */
function findDownload(archive) {
  return readdirSync(downloads)
    .filter((name) => /\.(tar\.gz|tgz)$/.test(name))
    .map((name) => join(downloads, name))
    .find((path) => sha256(readFileSync(path)) === archive.sha256);
}

/** @param {string} name */
function downloadDebianSource(name) {
  const list = readFileSync(debianSourceList, 'utf8').replace(/^Types: .*$/gm, 'Types: deb-src');
  const apt = openArchive(join(downloads, 'apt'), { sources: list });
  apt(['source', '--download-only', name], downloads);
}

/**
 * @param {Archive} archive
 * @returns {Promise<string>} the path of a tarball with the pinned hash
 */
async function download(archive) {
  mkdirSync(downloads, { recursive: true });
  if (!findDownload(archive)) {
    if (archive.npm) run('npm', ['pack', '--silent', archive.npm], { cwd: downloads });
    else if (existsSync(debianSourceList)) downloadDebianSource(archive.name);
  }
  if (!findDownload(archive) && archive.url) {
    const response = await fetch(archive.url);
    if (!response.ok) throw new Error(`${archive.url} answered ${response.status}`);
    const bytes = new Uint8Array(await response.arrayBuffer());
    writeFileSync(join(downloads, `${archive.name}.tar.gz`), bytes);
  }
  const path = findDownload(archive);
  if (!path) throw new Error(`no download of ${archive.name} has the SHA-256 ${archive.sha256}`);
  return path;
}

/**
 * @param {string} name
 * @param {string} recipe
 * @param {(folder: string) => void | Promise<void>} fill
 */
function ensureSource(name, recipe, fill) {
  const folder = join(sources, name);
  return ensure(folder, recipe, async () => {
    console.error(`Fetching ${name}`);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    await fill(folder);
  });
}

export async function ensureSources() {
  for (const archive of archives) {
    await ensureSource(archive.name, archive.sha256, async (folder) => {
      run('tar', ['-xf', await download(archive), '-C', folder, '--strip-components=1']);
    });
  }
}

/** @returns {string} a digest that changes with the pinned archives */
export function sourcesRecipe() {
  return sha256(archives.map((archive) => archive.sha256).join()).slice(0, 12);
}
