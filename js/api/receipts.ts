// docs/receipts.md describes the format. The core writes and reads it.
import type { Engine } from '../engine/engine.js';
import type { Files } from '../engine/external-data.js';
import { Loader } from '../engine/loader.js';
import {
  type SessionOptions,
  checkOptions,
  invalidArgument,
  optionalSeedOf,
} from '../engine/options.js';
import type { Source } from '../engine/sources.js';
import {
  type RecordRunReply,
  checkRunRequest,
  readCheckRunReply,
  readRecordRunReply,
  readRunWithReceiptReply,
  readVerifyReceiptReply,
  recordRunRequest,
  runWithReceiptRequest,
  verifyReceiptRequest,
} from '../generated/messages.js';
import type { NamedValues } from '../wire/values.js';
import { Session, type Tensors } from './session.js';
import { givenInputs } from './toolbox.js';

export interface ReceiptEntry {
  type: string;
  shape?: number[];
  sha256: string;
  /** Whether this input is the one that `randomInputs` gives for the receipt's seed. */
  random?: boolean;
  /** Where the command found this input, relative to the receipt. */
  file?: string;
}

export interface Receipt {
  format: 'isonnx-receipt';
  version: number;
  numerics: { version: number; profile: 'fused' | 'unfused' };
  seed: string;
  model: { sha256: string; externalData?: Record<string, { bytes: number; sha256: string }> };
  inputs: Record<string, ReceiptEntry>;
  outputs: Record<string, ReceiptEntry>;
  fingerprint: string;
  values?: { name: string; node: string; opType: string; sha256: string }[];
}

export interface ReceiptOptions extends SessionOptions {
  /** Also records each node's outputs, with the optimizer off. */
  hashValues?: boolean;
}

export interface VerifyOptions extends Omit<SessionOptions, 'numerics' | 'seed'> {
  /** All but those that the receipt marks as random. */
  inputs?: NamedValues;
  /** Any that are to be compared with the receipt too. */
  outputs?: NamedValues;
}

export interface Difference {
  readonly part:
    'model' | 'external data' | 'input' | 'given output' | 'value' | 'output' | 'fingerprint';
  readonly name: string;
  /** A sentence that names the part and both hashes. */
  readonly message: string;
}

export interface ReceiptApi {
  /**
   * Loads a model and runs it once, or runs a session that was created with `receipts`. For that,
   * only `seed`, `signal` and `hashValues` count.
   */
  runWithReceipt: <Results = Tensors>(
    model: Source | Session,
    inputs: NamedValues,
    options?: ReceiptOptions,
  ) => Promise<{ outputs: NoInfer<Results>; receipt: Receipt }>;
  /** Runs the model again. The receipt, which may be JSON text, holds if nothing differs. */
  verifyReceipt: (
    model: Source | Session,
    receipt: Receipt | string,
    options?: VerifyOptions,
  ) => Promise<Difference[]>;
}

function textOf(receipt: Receipt | string): string {
  try {
    const text = typeof receipt === 'string' ? receipt : JSON.stringify(receipt);
    if (text !== undefined) return text;
  } catch {
    // It holds a bigint, or itself.
  }
  throw invalidArgument('the receipt', 'plain data or JSON', receipt);
}

function resultOf({ outputs, receipt }: RecordRunReply): { outputs: never; receipt: Receipt } {
  return { outputs: Object.fromEntries(outputs) as never, receipt: JSON.parse(receipt) as Receipt };
}

export function receiptApi(getEngine: () => Promise<Engine>, files?: Files): ReceiptApi {
  return {
    async runWithReceipt(model, inputs, options = {}) {
      if (model instanceof Session) {
        checkOptions(options);
        const request = recordRunRequest({
          hashValues: Boolean(options.hashValues),
          inputs: model.given(inputs),
          seed: optionalSeedOf(options),
        });
        return resultOf(readRecordRunReply(await model.send(request, options.signal)));
      }
      const loader = await Loader.start(getEngine, files, model, options);
      const request = runWithReceiptRequest({
        inputs: await givenInputs(loader, inputs),
        ...(await loader.subject()),
        hashValues: Boolean(options.hashValues),
      });
      return resultOf(readRunWithReceiptReply(await loader.send(request)));
    },

    async verifyReceipt(model, receipt, options = {}) {
      const text = textOf(receipt);
      checkOptions(options);
      const { inputs = {}, outputs = {} } = options;
      const claims = { receipt: text, outputs: { values: outputs } };
      if (model instanceof Session) {
        const request = checkRunRequest({ ...claims, inputs: model.given(inputs) });
        const reply = readCheckRunReply(await model.send(request, options.signal));
        return reply.differences as Difference[];
      }
      const loader = await Loader.start(getEngine, files, model, options);
      const request = verifyReceiptRequest({
        ...claims,
        inputs: await givenInputs(loader, inputs),
        ...(await loader.subject()),
      });
      return readVerifyReceiptReply(await loader.send(request)).differences as Difference[];
    },
  };
}
