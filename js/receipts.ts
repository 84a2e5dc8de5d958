// docs/receipts.md describes the format. The core writes and reads it.
import type { Engine } from './engine.js';
import { Loader } from './loader.js';
import { type SessionOptions, invalidArgument } from './options.js';
import type { Tensors } from './session.js';
import type { Files, Source } from './sources.js';
import { declaredMaps } from './toolbox.js';
import { type NamedValues, readNamedValues, writeNamedValues } from './values.js';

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
  /** Loads a model and runs it once. */
  runWithReceipt: <Results = Tensors>(
    model: Source,
    inputs: NamedValues,
    options?: ReceiptOptions,
  ) => Promise<{ outputs: NoInfer<Results>; receipt: Receipt }>;
  /** Runs the model again. The receipt, which may be JSON text, holds if nothing differs. */
  verifyReceipt: (
    model: Source,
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

export function receiptApi(getEngine: () => Promise<Engine>, files?: Files): ReceiptApi {
  return {
    async runWithReceipt(model, inputs, options = {}) {
      const loader = await Loader.start(getEngine, files, model, options);
      const writer = (await loader.request('runWithReceipt')).number(Boolean(options.hashValues));
      writeNamedValues(writer, inputs, await declaredMaps(loader, inputs));
      const reader = await loader.send(writer);
      const receipt = JSON.parse(reader.text()) as Receipt;
      return { outputs: Object.fromEntries(readNamedValues(reader)) as never, receipt };
    },

    async verifyReceipt(model, receipt, options = {}) {
      const text = textOf(receipt);
      const loader = await Loader.start(getEngine, files, model, options);
      const { inputs = {}, outputs = {} } = options;
      const writer = (await loader.request('verifyReceipt')).text(text);
      writeNamedValues(writer, inputs, await declaredMaps(loader, inputs));
      const reader = await loader.send(writeNamedValues(writer, outputs));
      return reader.list(() => ({
        part: reader.text() as Difference['part'],
        name: reader.text(),
        message: reader.text(),
      }));
    },
  };
}
