import { IsonnxError } from '../base/errors.js';
import type { Engine } from '../engine/engine.js';
import { callOnce } from '../engine/loader.js';
import { invalidArgument, seedOf, whole } from '../engine/options.js';
import { randomInputRequest, readRandomInputReply } from '../generated/messages.js';
import { factsOfName } from '../tensors/element-types.js';
import type { TensorLike } from '../tensors/tensor.js';
import type { ValueMetadata } from '../wire/metadata.js';
import type { NamedValues, Value } from '../wire/values.js';

export interface RandomInputOptions {
  /** Inputs that are kept as they are. */
  given?: NamedValues;
  /** By default, a symbolic dimension has the size that it has in another input, or else 1. */
  shapes?: { readonly [name: string]: readonly number[] };
  seed?: number | bigint;
}

export function randomInputs(
  engine: Engine,
  inputs: readonly ValueMetadata[],
  options: RandomInputOptions,
): NamedValues {
  const values = new Map(Object.entries(options.given ?? {}));
  const shapes = new Map(Object.entries(options.shapes ?? {}));
  for (const [name, shape] of shapes) {
    if (!Array.isArray(shape)) throw invalidArgument(`the shape of '${name}'`, 'an array', shape);
    if (!values.has(name) && !inputs.some((input) => input.name === name)) {
      const known = inputs.map((input) => `'${input.name}'`).join(', ');
      throw new IsonnxError('INVALID_INPUT', `the model has no input '${name}'; it has ${known}`);
    }
  }

  const sizes = new Map<string | number, number>();
  for (const input of inputs) {
    const shape = (values.get(input.name) as TensorLike)?.dims ?? shapes.get(input.name);
    if (!input.isTensor || shape?.length !== input.shape.length) continue;
    input.shape.forEach((symbol, axis) => symbol && sizes.set(symbol, shape[axis]));
  }

  function draw(input: ValueMetadata): Value {
    const { name } = input;
    if (!input.isTensor) {
      if (input.optional) return null;
      throw new IsonnxError(
        'INVALID_INPUT',
        `input '${name}' is a ${input.kind}, so it must be given`,
      );
    }
    const facts = factsOfName(input.type);
    if (!facts)
      throw new IsonnxError('INVALID_MODEL', `input '${name}' has no type that isonnx knows`);
    const shape =
      shapes.get(name) ??
      input.shape.map((size) => (typeof size === 'number' ? size : (sizes.get(size) ?? 1)));
    const request = randomInputRequest({
      name,
      type: facts.name,
      shape: shape.map((size) => whole(`a size of '${name}'`, size)),
      seed: seedOf(options),
    });
    return readRandomInputReply(callOnce(engine, request)).tensor;
  }

  for (const input of inputs) {
    if (values.get(input.name) === undefined) values.set(input.name, draw(input));
  }
  return Object.fromEntries(values);
}
