// What loading tells about a model.
import type { InferenceSession as Common } from 'onnxruntime-common';
import { type ElementType, factsOfNumber } from './element-types.js';
import type { Reader } from './message.js';

const valueKinds = ['tensor', 'sequence', 'map', 'sequence of maps'] as const;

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
  /** After inlining functions, and before optimizing. */
  readonly operatorCounts: Readonly<Record<string, number>>;
  readonly opsets: Readonly<Record<string, number>>;
}

export interface Description {
  readonly inputs: readonly ValueMetadata[];
  readonly outputs: readonly ValueMetadata[];
  readonly report: SessionReport;
}

export function readMetadata(reader: Reader): ValueMetadata {
  const name = reader.text();
  const kind = valueKinds[reader.number()];
  const optional = reader.number() !== 0;
  const type = factsOfNumber(reader.number())?.name;
  const keyType = factsOfNumber(reader.number())?.name;
  const shape = reader.list(() => {
    const [size, symbol] = [reader.number(), reader.text()];
    return size < 0 ? symbol : size;
  });
  if (kind !== 'tensor' || optional)
    return { name, isTensor: false, kind, optional, type, keyType };
  return { name, isTensor: true, type: type as Common.TensorValueMetadata['type'], shape };
}

export function readCounts(reader: Reader): Record<string, number> {
  return Object.fromEntries(reader.list(() => [reader.text(), reader.number()] as const));
}

export function readDescription(reader: Reader): Description {
  return {
    inputs: reader.list(() => readMetadata(reader)),
    outputs: reader.list(() => readMetadata(reader)),
    report: {
      provider: reader.text(),
      skippedProviders: reader.texts(),
      instructionSet: reader.text(),
      threads: reader.number(),
      passes: reader.list(() => ({ pass: reader.text(), rewrites: reader.number() })),
      placement: reader.list(() => ({
        opType: reader.text(),
        name: reader.text(),
        provider: reader.text(),
        computesFloats: reader.number() !== 0,
      })),
      batchDependentNodes: reader.texts(),
      operatorCounts: readCounts(reader),
      opsets: readCounts(reader),
      skippedInstructionSets: reader.texts(),
    },
  };
}

/** Whether the time of one run says nothing about the next. */
export function hasLoops({ report }: Description): boolean {
  return report.placement.some(({ opType }) => opType === 'Loop');
}

/** Whether results depend on how often this copy of the model has run. */
export function drawsRandomNumbers({ report }: Description): boolean {
  return report.placement.some(({ opType }) =>
    /^(Random|Bernoulli|Multinomial|Dropout)/.test(opType),
  );
}
