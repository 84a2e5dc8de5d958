// What every entry point exports, whatever its engine.
/// <reference lib="esnext.disposable" preserve="true" />
export type { TypedTensor } from 'onnxruntime-common';
export type { InferenceSessionFactory, RuntimeInfo } from './api.js';
export type { ElementType } from './element-types.js';
export { type Env, env } from './env.js';
export { type ErrorCode, IsonnxError } from './errors.js';
export type { NodePlacement, SessionReport, ValueMetadata } from './metadata.js';
export type { NodeTime, Progress, RunOptions, SessionOptions } from './options.js';
export { chromeTrace, profileTable } from './profile.js';
export type { RandomInputOptions } from './random-inputs.js';
export type { Difference, Receipt, ReceiptOptions, VerifyOptions } from './receipts.js';
export { Tensor, type TensorConstructor, type TensorLike } from './tensor.js';
export type { NamedValues, Value } from './values.js';
