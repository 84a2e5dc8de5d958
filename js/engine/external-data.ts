import { throwIfAborted } from '../base/abort.js';
import { type IsonnxError, wrapError } from '../base/errors.js';
import type { Message } from '../wire/message.js';
import type { Context, ReadData } from './context.js';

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

/** Models may write "./weights" where callers write "weights". */
export function plainLocation(location: string): string {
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
    private readonly hasPath = modelPath !== undefined,
  ) {}

  /** Whether the model goes by its path, and all its data lies beside it. */
  get isBesideModel(): boolean {
    return this.hasPath && this.given.size === 0;
  }

  /** The same files, for a request that has the model's bytes in place of its path. */
  withoutPath(): ExternalData {
    return new ExternalData(this.given, this.files, this.modelPath, false);
  }

  /** Makes a call that may read the data. */
  call(context: Context, request: Message): Message {
    const { read, checked } = this.reader();
    return checked(context.call(request, read));
  }

  async callInBackground(
    context: Context,
    request: Message,
    signal?: AbortSignal,
  ): Promise<Message> {
    const { read, checked } = this.reader(signal);
    return checked(await context.callInBackground(request, read));
  }

  /** `checked` throws why a read has failed, which the core cannot know. */
  private reader(signal?: AbortSignal): { read: ReadData; checked: (reply: Message) => Message } {
    let failure: IsonnxError | undefined;
    return {
      read: (location, offset, destination) => {
        try {
          throwIfAborted(signal);
          this.read(location, offset, destination);
        } catch (error) {
          failure = wrapError('IO_ERROR', `cannot read the external data '${location}'`, error);
        }
        return !failure;
      },
      checked(reply) {
        if (failure) throw failure;
        return reply;
      },
    };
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
