// What the addon and the WebAssembly module have in common.
import type { Message } from '../wire/message.js';
import type { Description } from '../wire/metadata.js';
import type { Context } from './context.js';
import type { ExternalData } from './external-data.js';

/** Where a loaded model lives. */
export interface Host {
  readonly description: Description;
  /** The model on the calling thread, if it is there. */
  readonly local: Context | undefined;
  /** Whether runs here and in the background use the same copy of the model. */
  readonly hasOneCopy: boolean;
  /** The same copy of the model, for a run beside this one's. Undefined if there can be none. */
  another(): Host | undefined;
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
  readonly open: (request: Message, data: ExternalData, signal?: AbortSignal) => Promise<Host>;
  /** Makes one long call in a context of its own, in the background if it can. */
  callAside(request: Message, data: ExternalData, signal?: AbortSignal): Promise<Message>;
}
