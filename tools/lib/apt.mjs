// Fetches the distribution's packages with lists of its own, so that the system is left alone and
// root is not needed.
import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isInstalled, run } from './process.mjs';

export const debianSourceList = '/etc/apt/sources.list.d/debian.sources';

/**
 * @typedef {object} Archive
 * @property {string} [sources] in the format of debian.sources. By default, the system's own.
 * @property {string} [architecture] of another processor, for which nothing counts as installed
 */

/**
 * @param {string} state a folder for the lists and the downloads
 * @param {Archive} archive
 * @returns {(args: string[], cwd?: string) => void} runs apt-get on lists that are up to date
 */
export function openArchive(state, { sources, architecture }) {
  if (!isInstalled('apt-get')) throw new Error('this system has no apt-get');
  for (const folder of ['parts', 'lists/partial', 'cache/archives/partial']) {
    mkdirSync(join(state, folder), { recursive: true });
  }
  const settings = [`Dir::State::Lists=${state}/lists`, `Dir::Cache=${state}/cache`];
  settings.push('Debug::NoLocking=true', 'APT::Sandbox::User=root', 'Acquire::Retries=3');
  if (sources) {
    writeFileSync(join(state, 'parts/debian.sources'), sources);
    settings.push('Dir::Etc::SourceList=/dev/null', `Dir::Etc::SourceParts=${state}/parts`);
  }
  if (architecture) {
    writeFileSync(join(state, 'status'), '');
    settings.push(`APT::Architecture=${architecture}`, `APT::Architectures=${architecture}`);
    settings.push(`Dir::State::status=${state}/status`);
  }
  const options = ['-qq', ...settings.flatMap((setting) => ['-o', setting])];
  /** @type {ReturnType<typeof openArchive>} */
  const apt = (args, cwd) => run('apt-get', [...options, ...args], { cwd });
  apt(['update']);
  return apt;
}

/** @returns {string} the system's first source, turned to another of Debian's releases */
export function debianRelease(/** @type {string} */ suite) {
  if (!existsSync(debianSourceList)) throw new Error(`this system has no ${debianSourceList}`);
  const stanzas = readFileSync(debianSourceList, 'utf8').split(/\n\s*\n/);
  const first = stanzas.find((stanza) => /^Suites:/m.test(stanza)) ?? '';
  return `${first.replace(/^Suites:.*/m, `Suites: ${suite}`)}\n`;
}

/**
 * Unpacks packages, and those that they need and the system lacks, into `folder`/root.
 * @param {string} folder
 * @param {string[]} packages names, or apt's patterns
 * @param {Archive} archive
 */
export function unpackPackages(folder, packages, archive) {
  const apt = openArchive(folder, archive);
  apt(['install', '--download-only', '--no-install-recommends', '--reinstall', ...packages]);
  const downloads = join(folder, 'cache/archives');
  for (const name of readdirSync(downloads).filter((file) => file.endsWith('.deb'))) {
    const stamp = join(downloads, `${name}.unpacked`);
    // A C library works only with its own loader, which is the system's.
    if (existsSync(stamp) || (name.startsWith('libc6_') && !archive.architecture)) continue;
    run('dpkg-deb', ['--extract', join(downloads, name), join(folder, 'root')]);
    writeFileSync(stamp, '');
  }
}
