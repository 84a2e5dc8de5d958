// The entry point for browsers. Its declarations serve Node's entry points too.
import type { InferenceSession as Common } from 'onnxruntime-common';
import { type Api, apiFor } from '../api/api.js';
import type { Fetches, Session, Tensors } from '../api/session.js';
import { wasmEngine } from '../wasm/engine.js';
import { webPlatform } from './platform.js';
import type { NamedValues } from '../wire/values.js';
import type * as metadata from '../wire/metadata.js';
import type * as options from '../engine/options.js';

export * from '../api/common.js';

const api: Api = apiFor(wasmEngine(webPlatform));

export const {
  convertToInteger,
  fingerprint,
  optimizeModel,
  randomInputs,
  runWithReceipt,
  runtimeInfo,
  verifyReceipt,
} = api;
export const InferenceSession = api.InferenceSession;
export type InferenceSession = Session;

export declare namespace InferenceSession {
  type SessionOptions = options.SessionOptions;
  type RunOptions = options.RunOptions;
  type ValueMetadata = metadata.ValueMetadata;
  type TensorValueMetadata = Common.TensorValueMetadata;
  type ExecutionProviderConfig = Common.ExecutionProviderConfig;
  type OnnxValueMapType = Tensors;
  type FeedsType = NamedValues;
  type FetchesType = Fetches;
  type ReturnType = Tensors;
}
