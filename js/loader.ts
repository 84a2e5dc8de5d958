import { throwIfAborted } from './abort.js';
import type { Engine, Host } from './engine.js';
import { IsonnxError } from './errors.js';
import { LocalHost } from './local-host.js';
import { type Command, type Message, Reader, Writer } from './message.js';
import { type SessionOptions, checkOptions, runOnOf, writeOptions } from './options.js';
import { ExternalData, type Files, type Source, find } from './sources.js';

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
    private readonly data: ExternalData,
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
      finding.then((found) => ExternalData.find(found, options, files)),
    ]);
    return new Loader(engine, files, options, model, data);
  }

  /** The bytes of the model that the command makes from this one. */
  async rewrite(command: 'optimize' | 'exposeValues'): Promise<Uint8Array> {
    const writer = writeOptions(new Writer(command), this.options, this.engine);
    return callOnce(this.engine, writer.buffer(await this.bytes()).finish(), this.data).buffer();
  }

  async load(): Promise<Host> {
    const { engine, options, data } = this;
    const open = runOnOf(options) === 'caller' ? LocalHost.open.bind(null, engine) : engine.open;
    return open((await this.request('load')).finish(), data);
  }

  /** Starts a request with the options and the model. */
  async request(command: Command): Promise<Writer> {
    const { engine, options, data, model } = this;
    const writer = writeOptions(new Writer(command), options, engine);
    // The addon reads a file, and the data files beside it, by itself.
    if (typeof model === 'string' && engine.target === 'native' && data.given.size === 0) {
      return writer.text(model);
    }
    return writer.text('').buffer(await this.bytes());
  }

  /** Sends a request that loads the model, runs it and forgets it. */
  async send(writer: Writer): Promise<Reader> {
    const { engine, options, data } = this;
    if (runOnOf(options) === 'caller') return callOnce(engine, writer.finish(), data);
    const reply = await engine.callAside(writer.finish(), data, options.signal);
    throwIfAborted(options.signal);
    return new Reader(reply);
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
    throwIfAborted(this.options.signal);
    return this.model;
  }
}
