// What the reply to a load says about a model.
import type { InferenceSession as Common } from 'onnxruntime-common';
import { valueKinds } from '../generated/enums.js';
import { type Declared, readLoadReply } from '../generated/messages.js';
import { factsOfNumber } from '../tensors/element-types.js';
import type { Reader } from '../wire/message.js';
import type { Description, ValueMetadata } from '../wire/metadata.js';

export function metadataOf({ name, type: declared, shape: sizes }: Declared): ValueMetadata {
  const { optional } = declared;
  const kind = valueKinds[declared.kind];
  const type = factsOfNumber(declared.element)?.name;
  if (kind !== 'tensor' || optional) {
    return {
      name,
      isTensor: false,
      kind,
      optional,
      type,
      keyType: factsOfNumber(declared.key)?.name,
    };
  }
  const shape = sizes.map(({ size, name: symbol }) => (size < 0 ? symbol : size));
  return { name, isTensor: true, type: type as Common.TensorValueMetadata['type'], shape };
}

export function readDescription(reader: Reader): Description {
  const { inputs, outputs, ...rest } = readLoadReply(reader);
  return { inputs: inputs.map(metadataOf), outputs: outputs.map(metadataOf), ...rest };
}

/** Whether the time of one run says nothing about the next. */
export function hasLoops({ report }: Description): boolean {
  return report.placement.some(({ opType }) => opType === 'Loop');
}

export function byName(values: readonly ValueMetadata[]): Map<string, ValueMetadata | undefined> {
  return new Map(values.map((value) => [value.name, value]));
}
