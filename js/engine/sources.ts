// Finds the bytes of a model and of its external data.
import { classOf } from '../base/errors.js';
import { bytesOf } from '../wire/message.js';
import { download, withoutSecrets } from './download.js';
import { ExternalData, type Files, plainLocation } from './external-data.js';
import { type SessionOptions, invalidArgument } from './options.js';

export type Source = string | URL | Blob | ArrayBufferLike | ArrayBufferView;

/** Bytes, or the path of a file that has not been read. */
export type Found = Uint8Array | string;

export async function find(
  name: string,
  source: Source,
  options: SessionOptions,
  files: Files | undefined,
): Promise<Found> {
  if (ArrayBuffer.isView(source)) return bytesOf(source);
  const kind = classOf(source);
  if (kind.endsWith('ArrayBuffer')) {
    const buffer = source as ArrayBuffer;
    return bytesOf({ buffer, byteOffset: 0, byteLength: buffer.byteLength });
  }
  if (kind === 'Blob' || kind === 'File')
    return new Uint8Array(await (source as Blob).arrayBuffer());
  if ((kind !== 'String' && kind !== 'URL') || source === '') {
    throw invalidArgument(name, 'a path, a URL, a Blob or bytes', source);
  }
  const address = (source as string | URL).toString();
  return files?.pathOf(address) ?? download(name, address, options);
}

export async function findExternalData(
  model: Found,
  options: SessionOptions,
  files?: Files,
): Promise<ExternalData> {
  const list = options.externalData ?? [];
  if (!Array.isArray(list)) throw invalidArgument('externalData', 'an array', list);
  const entries = list.map(async (entry: string | { path: string; data: Source }) => {
    const { path, data } = typeof entry === 'string' ? { path: entry, data: entry } : { ...entry };
    if (typeof path !== 'string') throw invalidArgument('an externalData path', 'a string', path);
    return [
      plainLocation(path),
      await find(`externalData '${withoutSecrets(path)}'`, data, options, files),
    ] as const;
  });
  const modelPath = typeof model === 'string' ? model : undefined;
  return new ExternalData(new Map(await Promise.all(entries)), files, modelPath);
}
