// What the addon and the WebAssembly module have in common.
import { IsonnxError } from './errors.js';
import type { Message } from './message.js';
import type { Description } from './metadata.js';
import type { ExternalData } from './sources.js';

/** Fills `destination` from a model's data file, and tells whether that worked. Never throws. */
export type ReadData = (location: string, offset: number, destination: Uint8Array) => boolean;

/** An isonnx_context of the C API. It serves one call at a time. */
export interface Context {
  call(request: Message, read?: ReadData): Message;
  /** Copies the request before it returns. */
  callInBackground(request: Message): Promise<Message>;
  setAborted(aborted: boolean): void;
  free(): void;
}

/** Where a loaded model lives. */
export interface Host {
  readonly description: Description;
  /** The model on the calling thread, if it is there. */
  readonly local: Context | undefined;
  /** Whether runs here and in the background use the same copy of the model. */
  readonly hasOneCopy: boolean;
  /** Copies the request before it returns. */
  runInBackground(request: Message, signal: AbortSignal | undefined): Promise<Message>;
  /** Says that runs have proved short enough for the calling thread. */
  wantLocal?(): void;
  release(): void;
}

export interface Engine {
  readonly target: 'native' | 'wasm';
  readonly hasThreads: boolean;
  newContext(): Context;
  /** Loads a model so that it can run in the background. */
  readonly open: (request: Message, data: ExternalData) => Promise<Host>;
  /** Makes one long call in a context of its own, in the background if it can. */
  callAside(request: Message, data: ExternalData, signal?: AbortSignal): Promise<Message>;
}

export function outOfMemory(): IsonnxError {
  return new IsonnxError('OUT_OF_MEMORY', 'there is no room for the call or its result');
}
