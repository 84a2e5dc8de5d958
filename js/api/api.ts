// The part of the API that depends on the entry point's engine.
import { throwIfAborted, untilAborted } from '../base/abort.js';
import { coded, withCode } from '../base/errors.js';
import type { Engine } from '../engine/engine.js';
import type { Files } from '../engine/external-data.js';
import { Loader, callOnce } from '../engine/loader.js';
import { type SessionOptions, checkOptions, invalidArgument } from '../engine/options.js';
import type { Source } from '../engine/sources.js';
import {
  fingerprintRequest,
  instructionSetsRequest,
  readFingerprintReply,
  readInstructionSetsReply,
} from '../generated/messages.js';
import type { NamedValues } from '../wire/values.js';
import { type RandomInputOptions, randomInputs } from './random-inputs.js';
import { type ReceiptApi, receiptApi } from './receipts.js';
import { Session } from './session.js';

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

export interface Api extends ReceiptApi {
  InferenceSession: InferenceSessionFactory;
  /** The SHA-256 of the values' names, types, shapes and bits, in hexadecimal. */
  fingerprint: (values: NamedValues) => Promise<string>;
  /** The model after optimization, as standard ONNX. */
  optimizeModel: (model: Source, options?: SessionOptions) => Promise<Uint8Array>;
  /** With integer operators in the place of quantize and dequantize pairs. Its bits differ. */
  convertToInteger: (model: Source, options?: SessionOptions) => Promise<Uint8Array>;
  /** `given`, and seeded random values for the other inputs. They are the same everywhere. */
  randomInputs: (
    model: Pick<Session, 'inputMetadata'>,
    options?: RandomInputOptions,
  ) => Promise<NamedValues>;
  runtimeInfo: () => Promise<RuntimeInfo>;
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
      try {
        const isPart = typeof second === 'number';
        const options = (isPart ? fourth : second) ?? {};
        const source = isPart ? sliceOf(model, second, byteLength) : model;
        checkOptions(options);
        return await untilAborted(create(source, options), options.signal);
      } catch (error) {
        throw withCode(error);
      }
    }
  }

  const functions: Omit<Api, 'InferenceSession'> = {
    ...receiptApi(getEngine, files),
    async fingerprint(values): Promise<string> {
      const request = fingerprintRequest({ values: { values } });
      return readFingerprintReply(callOnce(await getEngine(), request)).fingerprint;
    },
    async optimizeModel(model, options = {}): Promise<Uint8Array> {
      return (await Loader.start(getEngine, files, model, options)).rewrite('optimize');
    },
    async convertToInteger(model, options = {}): Promise<Uint8Array> {
      return (await Loader.start(getEngine, files, model, options)).rewrite('convertToInteger');
    },
    async randomInputs(model, options = {}): Promise<NamedValues> {
      if (!Array.isArray(model?.inputMetadata))
        throw invalidArgument('the model', 'a session', model);
      checkOptions(options);
      return randomInputs(await getEngine(), model.inputMetadata, options);
    },
    async runtimeInfo(): Promise<RuntimeInfo> {
      const engine = await getEngine();
      const instructionSets = readInstructionSetsReply(
        callOnce(engine, instructionSetsRequest()),
      ).names;
      return { target: engine.target, instructionSets, threads: engine.hasThreads };
    },
  };
  const entries = Object.entries(functions).map(([name, action]) => [name, coded(action)]);
  return { InferenceSession, ...Object.fromEntries(entries) } as Api;
}
