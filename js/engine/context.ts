import { IsonnxError } from '../base/errors.js';
import type { Message } from '../wire/message.js';

/** Fills `destination` from a model's data file, and tells whether that worked. Never throws. */
export type ReadData = (location: string, offset: number, destination: Uint8Array) => boolean;

/** An isonnx_context of the C API. It serves one call at a time. */
export interface Context {
  call(request: Message, read?: ReadData): Message;
  /** Copies the request before it returns. `read` is called on this thread. */
  callInBackground(request: Message, read?: ReadData): Promise<Message>;
  /** Another context with the same model. */
  share(): Context;
  /** Of a call in the background that ends all the same, only the outline comes back. */
  setAborted(aborted: boolean): void;
  free(): void;
}

export function outOfMemory(): IsonnxError {
  return new IsonnxError('OUT_OF_MEMORY', 'there is no room for the call or its result');
}
