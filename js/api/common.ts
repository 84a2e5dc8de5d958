// What every entry point exports, whatever its engine.
/// <reference lib="esnext.disposable" preserve="true" />
import { coded } from '../base/errors.js';
import * as profile from './profile.js';

export type { TypedTensor } from 'onnxruntime-common';
export type { InferenceSessionFactory, RuntimeInfo } from './api.js';
export type { ElementType } from '../tensors/element-types.js';
export { type Env, env } from '../base/env.js';
export { type ErrorCode, IsonnxError } from '../base/errors.js';
export type { NodePlacement, SessionReport, ValueMetadata } from '../wire/metadata.js';
export type { NodeTime, Progress, RunOptions, SessionOptions } from '../engine/options.js';
export type { RandomInputOptions } from './random-inputs.js';
export type { Difference, Receipt, ReceiptOptions, VerifyOptions } from './receipts.js';
export { Tensor, type TensorConstructor, type TensorLike } from '../tensors/tensor.js';
export type { NamedValues, Value } from '../wire/values.js';

/** Time, GFLOP/s and GB/s for each operator, and then for the `limit` slowest nodes. */
export const profileTable = coded(profile.profileTable);
/** JSON in the Trace Event format, for Perfetto and Chrome's Performance panel. */
export const chromeTrace = coded(profile.chromeTrace);
