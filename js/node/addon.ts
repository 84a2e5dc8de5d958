import { join } from 'node:path';
import { wrapError } from '../base/errors.js';
import { type Context, type ReadData, outOfMemory } from '../engine/context.js';
import type { Engine } from '../engine/engine.js';
import { LocalHost, callAside } from '../engine/local-host.js';
import { unloadRequest } from '../generated/messages.js';
import type { Message } from '../wire/message.js';

type Reply = ArrayBuffer[] | null;

/** native/addon/addon.cpp */
interface Addon {
  newContext(shared?: object): object;
  call(context: object, request: Message, read: ReadData): Reply;
  callInBackground(context: object, request: Message, read?: ReadData): Promise<Reply>;
  setAborted(context: object, aborted: boolean): void;
}

function toMessage(reply: Reply): Message {
  if (!reply) throw outOfMemory();
  return reply.map((buffer) => new Uint8Array(buffer));
}

const readNothing: ReadData = () => false;

/** The addon itself throws only when it cannot allocate, or start a thread. */
function failToCopy(cause: unknown): never {
  throw wrapError('OUT_OF_MEMORY', 'cannot copy the call or its result', cause);
}

class NativeContext implements Context {
  private readonly handle: object;

  constructor(
    private readonly addon: Addon,
    shared?: object,
  ) {
    this.handle = addon.newContext(shared);
  }

  share(): Context {
    return new NativeContext(this.addon, this.handle);
  }

  call(request: Message, read = readNothing): Message {
    try {
      return toMessage(this.addon.call(this.handle, request, read));
    } catch (error) {
      return failToCopy(error);
    }
  }

  async callInBackground(request: Message, read?: ReadData): Promise<Message> {
    try {
      return toMessage(await this.addon.callInBackground(this.handle, request, read));
    } catch (error) {
      return failToCopy(error);
    }
  }

  setAborted(aborted: boolean): void {
    this.addon.setAborted(this.handle, aborted);
  }

  /** The garbage collector frees the empty context. */
  free(): void {
    this.call(unloadRequest());
  }
}

function loadAddon(): Addon {
  const platform = `${process.platform}-${process.arch}`;
  try {
    return require(join(__dirname, `isonnx-${platform}.node`)) as Addon;
  } catch (error) {
    throw wrapError('UNSUPPORTED', `no addon loads on ${platform}; use 'isonnx/wasm'`, error);
  }
}

export async function nativeEngine(): Promise<Engine> {
  const addon = loadAddon();
  const engine: Engine = {
    target: 'native',
    hasThreads: true,
    newContext: () => new NativeContext(addon),
    open: (request, data, signal) => LocalHost.open(engine, request, data, signal),
    callAside: (request, data, signal) => callAside(engine, request, data, signal),
  };
  return engine;
}
