// The browsers, engines and emulators that tests run in. One that is not on PATH is fetched into
// the cache, with a script that starts it from there.
import { existsSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { debianRelease, unpackPackages } from './apt.mjs';
import { cache } from './cache.mjs';
import { withLock } from './process.mjs';

const scripts = join(cache, 'hosts/bin');
const javaScriptCore = '?and(?name(^libjavascriptcoregtk.*-bin$),?not(?virtual))';

/** Holds the C library that AArch64 programs run with. */
export const arm64Root = join(cache, 'hosts/arm64/root');

/**
 * @typedef {object} Host
 * @property {string[]} packages
 * @property {string} program within the packages
 * @property {string[]} [names] on PATH, other than the host's own
 * @property {boolean} [isArm64] then it is no script, but a program for QEMU
 * @type {Record<string, Host>}
 */
const hosts = {
  chromium: {
    packages: ['chromium', 'fonts-dejavu-core'],
    program: 'usr/lib/chromium/chromium',
    names: ['google-chrome'],
  },
  firefox: { packages: ['firefox-esr'], program: 'usr/lib/firefox-esr/firefox-esr' },
  jsc: { packages: [javaScriptCore], program: 'usr/bin/jsc' },
  'qemu-aarch64-static': { packages: ['qemu-user-static'], program: 'usr/bin/qemu-aarch64-static' },
  'qemu-x86_64-static': { packages: ['qemu-user-static'], program: 'usr/bin/qemu-x86_64-static' },
  'arm64-node': { packages: ['nodejs'], program: 'usr/bin/node', isArm64: true },
  'arm64-jsc': { packages: [javaScriptCore], program: 'usr/bin/jsc', isArm64: true },
};

export const hostNames = Object.keys(hosts);

/**
 * @param {string} name
 * @returns {string | undefined} the host's program, if the system or the cache has it
 */
export function findHost(name) {
  const names = [name, ...(hosts[name].names ?? [])];
  return [...(process.env.PATH ?? '').split(delimiter), scripts]
    .flatMap((folder) => names.map((file) => join(folder, file)))
    .find((path) => existsSync(path));
}

/** @param {string} text */
const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

/**
 * @param {string} root
 * @param {string} program
 */
function scriptFor(root, program) {
  const fonts = join(root, 'fonts.conf');
  const fontFolders = '<dir prefix="relative">usr/share/fonts</dir><dir>/usr/share/fonts</dir>';
  const fontCache = '<cachedir prefix="xdg">fontconfig</cachedir>';
  writeFileSync(fonts, `<fontconfig>${fontFolders}${fontCache}</fontconfig>\n`);
  const libraries = ['usr/lib', 'lib']
    .map((folder) => join(root, folder, 'x86_64-linux-gnu'))
    .flatMap((folder) => [folder, join(folder, 'pulseaudio')]);
  return `#!/bin/sh
export LD_LIBRARY_PATH=${quoted(libraries.join(':'))} FONTCONFIG_FILE=${quoted(fonts)}
exec ${quoted(join(root, program))} "$@"
`;
}

/** @param {string} name */
function fetchHost(name) {
  console.error(`Fetching ${name}`);
  const { packages, program, isArm64 } = hosts[name];
  const folder = join(cache, 'hosts', isArm64 ? 'arm64' : 'system');
  const root = join(folder, 'root');
  // Debian 13 is the first with Node 20.
  const archive = isArm64 ? { sources: debianRelease('trixie'), architecture: 'arm64' } : {};
  unpackPackages(folder, packages, archive);
  if (!existsSync(join(root, program))) throw new Error(`its package has no /${program}`);
  mkdirSync(scripts, { recursive: true });
  if (isArm64) {
    if (!existsSync(join(root, 'lib'))) symlinkSync('usr/lib', join(root, 'lib'));
    symlinkSync(join(root, program), join(scripts, name));
  } else {
    writeFileSync(join(folder, 'draft'), scriptFor(root, program), { mode: 0o755 });
    renameSync(join(folder, 'draft'), join(scripts, name));
  }
}

/**
 * @param {string} name
 * @returns {Promise<string>} the host's program
 */
export async function ensureHost(name) {
  const found = findHost(name);
  if (found) return found;
  await withLock(join(cache, 'hosts.lock'), () => {
    try {
      if (!findHost(name)) fetchHost(name);
    } catch (cause) {
      throw new Error(`${name} is not on PATH, and cannot be fetched: ${cause.message}`, { cause });
    }
  });
  return /** @type {string} */ (findHost(name));
}
