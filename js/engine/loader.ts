import { throwIfAborted, untilAborted } from '../base/abort.js';
import { IsonnxError } from '../base/errors.js';
import {
  type LoadRequest,
  convertToIntegerRequest,
  exposeValuesRequest,
  loadRequest,
  optimizeRequest,
  readConvertToIntegerReply,
  readExposeValuesReply,
  readOptimizeReply,
} from '../generated/messages.js';
import { type Message, Reader } from '../wire/message.js';
import type { Engine, Host } from './engine.js';
import type { ExternalData, Files } from './external-data.js';
import { LocalHost, coreReads } from './local-host.js';
import { type SessionOptions, checkOptions, checkedOptions, runOnOf } from './options.js';
import { type Source, find, findExternalData } from './sources.js';

/** A call that needs no loaded model. */
export function callOnce(engine: Engine, request: Message, data?: ExternalData): Reader {
  const context = engine.newContext();
  try {
    return new Reader(data ? data.call(context, request) : context.call(request));
  } finally {
    context.free();
  }
}

/** A model whose engine, bytes and data files are at hand. */
export class Loader {
  private constructor(
    readonly engine: Engine,
    private readonly files: Files | undefined,
    private readonly options: SessionOptions,
    private model: Uint8Array | string,
    private data: ExternalData,
  ) {}

  static async start(
    getEngine: () => Promise<Engine>,
    files: Files | undefined,
    source: Source,
    options: SessionOptions,
  ): Promise<Loader> {
    checkOptions(options);
    throwIfAborted(options.signal);
    const finding = find('the model', source, options, files);
    const [engine, model, data] = await Promise.all([
      getEngine(),
      finding,
      finding.then((found) => findExternalData(found, options, files)),
    ]);
    return new Loader(engine, files, options, model, data);
  }

  /** The bytes of the model that the command makes from this one. */
  async rewrite(command: 'optimize' | 'convertToInteger' | 'exposeValues'): Promise<Uint8Array> {
    const options = checkedOptions(this.options, this.engine);
    const request = { options, model: await this.bytes() };
    const call = async (message: Message): Promise<Reader> =>
      this.options.signal ? this.send(message) : callOnce(this.engine, message, this.data);
    if (command === 'optimize')
      return readOptimizeReply(await call(optimizeRequest(request))).model;
    if (command === 'convertToInteger') {
      return readConvertToIntegerReply(await call(convertToIntegerRequest(request))).model;
    }
    return readExposeValuesReply(await call(exposeValuesRequest(request))).model;
  }

  async load(): Promise<Host> {
    const { engine, options } = this;
    const open = runOnOf(options) === 'caller' ? LocalHost.open.bind(null, engine) : engine.open;
    const request = loadRequest({ ...(await this.subject()), receipts: Boolean(options.receipts) });
    return open(request, this.data, options.signal ?? undefined);
  }

  /** The options and the model, with which several requests start. */
  async subject(): Promise<LoadRequest> {
    const { engine, data, model } = this;
    const options = checkedOptions(this.options, engine);
    return { options, model: coreReads(engine, data) ? model : await this.bytes() };
  }

  /** Sends a request that loads the model, runs it and forgets it. */
  async send(request: Message): Promise<Reader> {
    const { engine, options, data } = this;
    if (runOnOf(options) === 'caller') return callOnce(engine, request, data);
    const { signal } = options;
    return new Reader(await untilAborted(engine.callAside(request, data, signal), signal));
  }

  async save(path: string): Promise<void> {
    if (!this.files) {
      const detail = 'optimizedModelFilePath needs a file system; call optimizeModel() instead';
      throw new IsonnxError('UNSUPPORTED', detail);
    }
    await this.files.replace(path, await this.rewrite('optimize'));
  }

  async bytes(): Promise<Uint8Array> {
    if (typeof this.model === 'string') this.model = await (this.files as Files).read(this.model);
    this.data = this.data.withoutPath();
    throwIfAborted(this.options.signal);
    return this.model;
  }
}
