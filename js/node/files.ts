import { closeSync, openSync, readSync, realpathSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { IsonnxError, wrapError } from '../base/errors.js';
import type { Files } from '../engine/external-data.js';
import { replaceFile } from './replace-file.js';

const maxReadBytes = 1 << 30;

export const nodeFiles: Files = {
  pathOf(address) {
    if (/^\s*((https?|data|blob):|(?!file:)[a-z][a-z\d+.-]+:\/\/)/i.test(address)) return undefined;
    try {
      const path = address.startsWith('file://') ? fileURLToPath(address) : address;
      // C++ would take it for the path's end.
      if (path.includes('\0')) throw new Error('it holds a null character');
      return path;
    } catch (error) {
      throw wrapError('INVALID_ARGUMENT', `${JSON.stringify(address)} is not a path`, error);
    }
  },

  // The same rule as files_beside() in the core, which has already checked the location's text.
  beside(modelPath, location) {
    const path = realpathSync(join(dirname(modelPath), location));
    const folders = [realpathSync(dirname(modelPath)), dirname(realpathSync(modelPath))];
    if (!folders.some((folder) => path.startsWith(join(folder, sep)))) {
      const detail = `the external data file '${location}' is a link that leaves the model's folder`;
      throw new IsonnxError('INVALID_MODEL', detail);
    }
    return path;
  },

  async read(path) {
    try {
      return await readFile(path);
    } catch (error) {
      throw wrapError('IO_ERROR', `cannot read '${path}'`, error);
    }
  },

  readPart(path, offset, destination) {
    const file = openSync(path, 'r');
    try {
      for (let done = 0; done < destination.length;) {
        const wanted = Math.min(destination.length - done, maxReadBytes);
        const got = readSync(file, destination, done, wanted, offset + done);
        if (got === 0) throw new Error(`'${path}' ends before byte ${offset + destination.length}`);
        done += got;
      }
    } finally {
      closeSync(file);
    }
  },

  replace: replaceFile,
};
