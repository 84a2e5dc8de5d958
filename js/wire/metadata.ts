// What loading tells about a model.
import type { InferenceSession as Common } from 'onnxruntime-common';
import type { valueKinds } from '../generated/enums.js';
import type { ElementType } from '../tensors/element-types.js';

export interface NonTensorMetadata extends Common.NonTensorValueMetadata {
  readonly kind: (typeof valueKinds)[number];
  readonly optional: boolean;
  /** Of the tensors' elements, or of the maps' values. */
  readonly type?: ElementType;
  readonly keyType?: ElementType;
}

export type ValueMetadata = Common.TensorValueMetadata | NonTensorMetadata;

export interface NodePlacement {
  readonly opType: string;
  readonly name: string;
  readonly provider: string;
  readonly computesFloats: boolean;
}

/** How a model was prepared. */
export interface SessionReport {
  readonly provider: string;
  /** Why each earlier choice was not available. */
  readonly skippedProviders: readonly string[];
  readonly instructionSet: string;
  /** Each that this machine has, but that failed its self-check, with the reason. */
  readonly skippedInstructionSets: readonly string[];
  readonly threads: number;
  readonly passes: readonly { readonly pass: string; readonly rewrites: number }[];
  readonly placement: readonly NodePlacement[];
  /** Nodes that make a row's result depend on the other rows of its batch, by definition. */
  readonly batchDependentNodes: readonly string[];
  /** What would make this model faster, where isonnx may not do it unasked. */
  readonly advice: readonly string[];
  /** After inlining functions, and before optimizing. */
  readonly operatorCounts: Readonly<Record<string, number>>;
  readonly opsets: Readonly<Record<string, number>>;
}

export interface Description {
  readonly inputs: readonly ValueMetadata[];
  readonly inputsWithDefaults: readonly string[];
  readonly outputs: readonly ValueMetadata[];
  readonly report: SessionReport;
}
