// The core's commands for the command line and the playground. They are no part of the API.
import { type ElementFacts, type ElementType, factsOfName } from './element-types.js';
import type { Engine } from './engine.js';
import { classOf } from './errors.js';
import { type Loader, callOnce } from './loader.js';
import { Writer } from './message.js';
import { type ValueMetadata, readCounts, readMetadata } from './metadata.js';
import type { TensorLike } from './tensor.js';
import { type NamedValues, readTensor, writeNamedValues, writeTensor } from './values.js';

/** A model as it is written. core/model/outline.h has the details. */
export interface Outline {
  readonly producer: string;
  readonly irVersion: number;
  readonly opsets: Record<string, number>;
  readonly inputs: ValueMetadata[];
  readonly outputs: ValueMetadata[];
  readonly operatorCounts: Record<string, number>;
  readonly parameters: number;
  readonly externalBytes: Record<string, number>;
  readonly nodes: { opType: string; name: string; outputs: string[] }[];
}

export interface NonFinite {
  /** Empty for an input of the model. */
  readonly opType: string;
  readonly node: string;
  readonly name: string;
  readonly shape: number[];
  readonly index: number;
  readonly element: number;
  readonly count: number;
}

export function outline(engine: Engine, model: Uint8Array): Outline {
  const reader = callOnce(engine, new Writer('outline').buffer(model).finish());
  return {
    producer: reader.text(),
    irVersion: reader.number(),
    opsets: readCounts(reader),
    inputs: reader.list(() => readMetadata(reader)),
    outputs: reader.list(() => readMetadata(reader)),
    operatorCounts: readCounts(reader),
    parameters: reader.number(),
    externalBytes: readCounts(reader),
    nodes: reader.list(() => ({
      opType: reader.text(),
      name: reader.text(),
      outputs: reader.texts(),
    })),
  };
}

/** The model's inputs, if they are needed: a Map does not tell the types of its keys and values. */
export async function declaredMaps(loader: Loader, inputs: NamedValues): Promise<ValueMetadata[]> {
  const hasMaps = Object.values(inputs ?? {})
    .flat()
    .some((value) => classOf(value) === 'Map');
  return hasMaps ? outline(loader.engine, await loader.bytes()).inputs : [];
}

export async function findNonFinite(loader: Loader, inputs: NamedValues): Promise<NonFinite[]> {
  const writer = await loader.request('findNonFinite');
  const reader = await loader.send(
    writeNamedValues(writer, inputs, await declaredMaps(loader, inputs)),
  );
  return reader.list(() => ({
    opType: reader.text(),
    node: reader.text(),
    name: reader.text(),
    shape: reader.list(() => reader.number()),
    index: reader.number(),
    element: reader.number(),
    count: reader.number(),
  }));
}

/** A serialized TensorProto, and its name. */
export function parseTensor(engine: Engine, bytes: Uint8Array): [string, TensorLike] {
  const reader = callOnce(engine, new Writer('parseTensor').buffer(bytes).finish());
  return [reader.text(), readTensor(reader)];
}

export function cast(engine: Engine, tensor: TensorLike, type: ElementType): TensorLike {
  const writer = new Writer('cast');
  writeTensor(writer, tensor, 'the tensor');
  return readTensor(
    callOnce(engine, writer.number((factsOfName(type) as ElementFacts).number).finish()),
  );
}
