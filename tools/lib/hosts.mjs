// The browsers, engines and emulators that tests run in. One that is not on PATH is fetched into
// the cache, with a script that starts it from there.
import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { debianRelease, unpackPackages } from './apt.mjs';
import { cache } from './cache.mjs';
import { run, withLock } from './process.mjs';

const fetched = join(cache, 'hosts/bin');
const javaScriptCore = '?and(?name(^libjavascriptcoregtk.*-bin$),?not(?virtual))';

/** Holds the C library that AArch64 programs run with. */
export const arm64Root = join(cache, 'hosts/arm64/root');

/**
 * Each puts the host at the path that it is given.
 * @type {Record<string, (path: string) => void>}
 */
const installers = {
  chromium: systemProgram('usr/lib/chromium/chromium', 'chromium', 'fonts-dejavu-core'),
  firefox: systemProgram('usr/lib/firefox-esr/firefox-esr', 'firefox-esr'),
  jsc: systemProgram('usr/bin/jsc', javaScriptCore),
  'qemu-aarch64-static': systemProgram('usr/bin/qemu-aarch64-static', 'qemu-user-static'),
  'qemu-x86_64-static': systemProgram('usr/bin/qemu-x86_64-static', 'qemu-user-static'),
  'arm64-node': arm64Program('usr/bin/node', 'nodejs'),
  'arm64-jsc': arm64Program('usr/bin/jsc', javaScriptCore),
  // A locale with a decimal comma.
  'de_DE.ISO-8859-1'(path) {
    const sources = 'usr/share/i18n';
    const root = existsSync(`/${sources}/locales/de_DE`)
      ? '/'
      : unpack('system', sources, ['locales']);
    const env = { ...process.env, I18NPATH: join(root, sources) };
    run('localedef', ['-i', 'de_DE', '-f', 'ISO-8859-1', path], { env });
  },
};

export const hostNames = Object.keys(installers);

/**
 * @param {string} name
 * @returns {string | undefined} the host's path, if the system or the cache has it
 */
export function findHost(name) {
  const names = name === 'chromium' ? [name, 'google-chrome'] : [name];
  return [...(process.env.PATH ?? '').split(delimiter), fetched]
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

/**
 * @param {'system' | 'arm64'} kind
 * @param {string} wanted a path within the packages
 * @param {string[]} packages
 * @returns {string} the root that they now lie under
 */
function unpack(kind, wanted, packages) {
  // Debian 13 is the first with Node 20.
  const archive = kind === 'arm64' ? { sources: debianRelease('trixie'), architecture: kind } : {};
  const folder = join(cache, 'hosts', kind);
  unpackPackages(folder, packages, archive);
  if (!existsSync(join(folder, 'root', wanted))) throw new Error(`its package has no /${wanted}`);
  return join(folder, 'root');
}

/**
 * @param {string} program
 * @param {string[]} packages
 * @returns {(path: string) => void}
 */
function systemProgram(program, ...packages) {
  return (path) =>
    writeFileSync(path, scriptFor(unpack('system', program, packages), program), { mode: 0o755 });
}

/**
 * QEMU starts it, so it needs no script.
 * @param {string} program
 * @param {string[]} packages
 * @returns {(path: string) => void}
 */
function arm64Program(program, ...packages) {
  return (path) => {
    const root = unpack('arm64', program, packages);
    if (!existsSync(join(root, 'lib'))) symlinkSync('usr/lib', join(root, 'lib'));
    symlinkSync(join(root, program), path);
  };
}

/** @param {string} name */
function fetchHost(name) {
  console.error(`Fetching ${name}`);
  const draft = join(fetched, 'draft');
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(fetched, { recursive: true });
  installers[name](draft);
  renameSync(draft, join(fetched, name));
}

/**
 * @param {string} name
 * @returns {Promise<string>} the host's path
 */
export async function ensureHost(name) {
  const found = findHost(name);
  if (found) return found;
  await withLock(join(cache, 'hosts.lock'), () => {
    try {
      if (!findHost(name)) fetchHost(name);
    } catch (cause) {
      throw new Error(`${name} is not on this system, and cannot be fetched: ${cause.message}`, {
        cause,
      });
    }
  });
  return /** @type {string} */ (findHost(name));
}
