// Finds the bytes of a model and of its external data.
import { download, withoutSecrets } from './download.js';
import type { Context } from './engine.js';
import { IsonnxError, classOf, wrapError } from './errors.js';
import { type Message, bytesOf } from './message.js';
import { type SessionOptions, invalidArgument } from './options.js';

export type Source = string | URL | Blob | ArrayBufferLike | ArrayBufferView;

/** The file system, where there is one. */
export interface Files {
  /** Undefined if the address is one to fetch. */
  pathOf(address: string): string | undefined;
  /** The path of the data file that the model at `modelPath` calls `location`. */
  beside(modelPath: string, location: string): string;
  read(path: string): Promise<Uint8Array>;
  readPart(path: string, offset: number, destination: Uint8Array): void;
  /** Writes a whole file, or else leaves the old one. */
  replace(path: string, bytes: Uint8Array): Promise<void>;
}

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

/** Models may write "./weights" where callers write "weights". */
function plainLocation(location: string): string {
  return location.replace(/^(\.\/)+/, '');
}

/** A data file of `length` bytes that can be read in parts. */
export interface Sliceable {
  readonly length: number;
  subarray(start: number, end: number): Uint8Array;
}

/** The data files of one model. They are copied a tensor at a time, straight to their place. */
export class ExternalData {
  constructor(
    readonly given: ReadonlyMap<string, Sliceable | string>,
    private readonly files?: Files,
    private readonly modelPath?: string,
  ) {}

  static async find(model: Found, options: SessionOptions, files?: Files): Promise<ExternalData> {
    const list = options.externalData ?? [];
    if (!Array.isArray(list)) throw invalidArgument('externalData', 'an array', list);
    const entries = list.map(async (entry: string | { path: string; data: Source }) => {
      const { path, data } =
        typeof entry === 'string' ? { path: entry, data: entry } : { ...entry };
      if (typeof path !== 'string') throw invalidArgument('an externalData path', 'a string', path);
      return [
        plainLocation(path),
        await find(`externalData '${withoutSecrets(path)}'`, data, options, files),
      ] as const;
    });
    const modelPath = typeof model === 'string' ? model : undefined;
    return new ExternalData(new Map(await Promise.all(entries)), files, modelPath);
  }

  /** Makes a call that may read the data. */
  call(context: Context, request: Message): Message {
    let failure: IsonnxError | undefined;
    const reply = context.call(request, (location, offset, destination) => {
      try {
        this.read(location, offset, destination);
      } catch (error) {
        failure = wrapError('IO_ERROR', `cannot read the external data '${location}'`, error);
      }
      return !failure;
    });
    if (failure) throw failure;
    return reply;
  }

  private read(location: string, offset: number, destination: Uint8Array): void {
    const source =
      this.given.get(plainLocation(location)) ??
      (this.modelPath && this.files?.beside(this.modelPath, location));
    if (!source) throw new Error('pass it in the option externalData');
    if (typeof source === 'string') return this.files?.readPart(source, offset, destination);
    const end = offset + destination.length;
    if (end > source.length)
      throw new Error(`it has ${source.length} bytes, but ${end} are needed`);
    destination.set(source.subarray(offset, end));
  }
}
