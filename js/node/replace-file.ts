import {
  type Stats,
  closeSync,
  lstatSync,
  openSync,
  readlinkSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { type FileHandle, open, rename, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { wrapError } from '../base/errors.js';
import { withDraft } from './drafts.js';

/** Where writing to `path` would put the bytes, past all links. The file need not exist. */
export function destinationOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || dirname(path) === path) throw error;
  }
  const folder = destinationOf(dirname(path));
  const place = join(folder, basename(path));
  if (!lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink()) return place;
  const target = readlinkSync(place);
  // join() would cancel a '..' against a link before it.
  return destinationOf(isAbsolute(target) ? target : folder + sep + target);
}

async function takeOverAccess(file: FileHandle, { uid, gid, mode }: Stats): Promise<void> {
  // Only root may give a file away, and others may pick one of their own groups.
  const hasGroup = await file
    .chown(uid, gid)
    .catch(() => file.chown(-1, gid))
    .then(
      () => true,
      () => false,
    );
  // Another group must not get the old one's rights. Some file systems have no modes.
  await file.chmod(hasGroup ? mode : mode & ~0o070).catch(() => undefined);
}

async function writeThroughDraft(path: string, bytes: Uint8Array, old?: Stats): Promise<void> {
  const draft = join(dirname(path), `.isonnx-${crypto.randomUUID()}.tmp`);
  await withDraft(draft, async () => {
    // Not in the background, where it could appear after an exit has looked for it.
    closeSync(openSync(draft, 'wx', old ? 0o600 : 0o666));
    const file = await open(draft, 'r+');
    try {
      await file.writeFile(bytes);
      if (old) await takeOverAccess(file, old);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(draft, path);
  });
}

/** Writes a whole file, or else leaves the old one. Links, owner and permissions stay. */
export async function replaceFile(path: string, bytes: Uint8Array): Promise<void> {
  try {
    const old = statSync(path, { throwIfNoEntry: false });
    // A device or a pipe, such as /dev/stdout, has no contents to keep, and must itself stay.
    if (old ? !old.isFile() : path.endsWith(sep)) await writeFile(path, bytes);
    else await writeThroughDraft(destinationOf(path), bytes, old);
  } catch (error) {
    throw wrapError('IO_ERROR', `cannot write '${path}'`, error);
  }
}
