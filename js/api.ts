// The part of the API that depends on the entry point's engine.
import { throwIfAborted, untilAborted } from './abort.js';
import type { Engine, Host } from './engine.js';
import { IsonnxError } from './errors.js';
import { LocalHost } from './local-host.js';
import { type Message, Reader, Writer } from './message.js';
import { type SessionOptions, invalidArgument, runOnOf, writeOptions } from './options.js';
import { Session } from './session.js';
import { ExternalData, type Files, type Source, find } from './sources.js';
import { type NamedValues, writeNamedValues } from './values.js';

export interface InferenceSessionFactory {
  create(model: Source, options?: SessionOptions): Promise<Session>;
  create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number,
    options?: SessionOptions,
  ): Promise<Session>;
}

export interface RuntimeInfo {
  readonly target: 'native' | 'wasm';
  /** Fastest first. Where 'wasm' comes first, fused numerics use the slow software FMA. */
  readonly instructionSets: readonly string[];
  /** Whether a run can use several threads. */
  readonly threads: boolean;
}

export interface Api {
  InferenceSession: InferenceSessionFactory;
  /** The SHA-256 of the values' names, types, shapes and bits, in hexadecimal. */
  fingerprint: (values: NamedValues) => Promise<string>;
  /** The model after optimization, as standard ONNX. */
  optimizeModel: (model: Source, options?: SessionOptions) => Promise<Uint8Array>;
  runtimeInfo: () => Promise<RuntimeInfo>;
}

/** A call that needs no loaded model. */
function callOnce(engine: Engine, request: Message, data?: ExternalData): Reader {
  const context = engine.newContext();
  try {
    return new Reader(data ? data.call(context, request) : context.call(request));
  } finally {
    context.free();
  }
}

/** A model whose engine, bytes and data files are at hand. */
class Loader {
  private constructor(
    private readonly engine: Engine,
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
    if (typeof options !== 'object') throw invalidArgument('the options', 'an object', options);
    throwIfAborted(options.signal);
    const finding = find('the model', source, options, files);
    const [engine, model, data] = await Promise.all([
      getEngine(),
      finding,
      finding.then((found) => ExternalData.find(found, options, files)),
    ]);
    return new Loader(engine, files, options, model, data);
  }

  async optimize(): Promise<Uint8Array> {
    const writer = writeOptions(new Writer('optimize'), this.options, this.engine);
    return callOnce(this.engine, writer.buffer(await this.bytes()).finish(), this.data).buffer();
  }

  async load(): Promise<Host> {
    const { engine, options, data, model } = this;
    const open = runOnOf(options) === 'caller' ? LocalHost.open.bind(null, engine) : engine.open;
    const writer = writeOptions(new Writer('load'), options, engine);
    // The addon reads a file, and the data files beside it, by itself.
    if (typeof model === 'string' && engine.target === 'native' && data.given.size === 0) {
      writer.text(model);
    } else {
      writer.text('').buffer(await this.bytes());
    }
    return open(writer.finish(), data);
  }

  async save(path: string): Promise<void> {
    if (!this.files) {
      const detail = 'optimizedModelFilePath needs a file system; call optimizeModel() instead';
      throw new IsonnxError('UNSUPPORTED', detail);
    }
    await this.files.replace(path, await this.optimize());
  }

  private async bytes(): Promise<Uint8Array> {
    if (typeof this.model === 'string') this.model = await (this.files as Files).read(this.model);
    throwIfAborted(this.options.signal);
    return this.model;
  }
}

function sliceOf(buffer: Source, offset: number, length: number | undefined): Uint8Array {
  try {
    if (!ArrayBuffer.isView(buffer)) return new Uint8Array(buffer as ArrayBuffer, offset, length);
  } catch {
    // The error below covers this too.
  }
  throw invalidArgument('byteOffset and byteLength', 'within an ArrayBuffer', [offset, length]);
}

export function apiFor(getEngine: () => Promise<Engine>, files?: Files): Api {
  async function create(source: Source, options: SessionOptions): Promise<Session> {
    const loader = await Loader.start(getEngine, files, source, options);
    const host = await loader.load();
    try {
      throwIfAborted(options.signal);
      if (options.optimizedModelFilePath) await loader.save(options.optimizedModelFilePath);
      return new InferenceSession(host, options);
    } catch (error) {
      host.release();
      throw error;
    }
  }

  class InferenceSession extends Session {
    static async create(
      model: Source,
      second?: SessionOptions | number,
      byteLength?: number,
      fourth?: SessionOptions,
    ): Promise<Session> {
      const isPart = typeof second === 'number';
      const options = (isPart ? fourth : second) ?? {};
      const source = isPart ? sliceOf(model, second, byteLength) : model;
      return untilAborted(create(source, options), options.signal);
    }
  }

  return {
    InferenceSession,
    async fingerprint(values): Promise<string> {
      const request = writeNamedValues(new Writer('fingerprint'), values).finish();
      return callOnce(await getEngine(), request).text();
    },
    async optimizeModel(model, options = {}): Promise<Uint8Array> {
      return (await Loader.start(getEngine, files, model, options)).optimize();
    },
    async runtimeInfo(): Promise<RuntimeInfo> {
      const engine = await getEngine();
      const instructionSets = callOnce(engine, new Writer('instructionSets').finish()).texts();
      return { target: engine.target, instructionSets, threads: engine.hasThreads };
    },
  };
}
