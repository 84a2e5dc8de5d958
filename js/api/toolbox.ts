// The core's commands for the command line and the playground. They are no part of the API.
import { classOf } from '../base/errors.js';
import { byName, metadataOf } from '../engine/description.js';
import type { Engine } from '../engine/engine.js';
import { type Loader, callOnce } from '../engine/loader.js';
import {
  type Finding,
  type OutlineModelReply,
  castRequest,
  findNonFiniteRequest,
  outlineModelRequest,
  parseTensorRequest,
  readCastReply,
  readFindNonFiniteReply,
  readOutlineModelReply,
  readParseTensorReply,
} from '../generated/messages.js';
import type { ElementType } from '../tensors/element-types.js';
import type { TensorLike } from '../tensors/tensor.js';
import type { ValueMetadata } from '../wire/metadata.js';
import type { GivenValues, NamedValues } from '../wire/values.js';

/** A model as it is written. core/model/outline.h has the details. */
export interface Outline extends Omit<OutlineModelReply, 'inputs' | 'outputs'> {
  readonly inputs: ValueMetadata[];
  readonly outputs: ValueMetadata[];
}

/** core/session/non_finite.h has the details. */
export type NonFinite = Finding;

export function outline(engine: Engine, model: Uint8Array): Outline {
  const reply = readOutlineModelReply(callOnce(engine, outlineModelRequest({ model })));
  return { ...reply, inputs: reply.inputs.map(metadataOf), outputs: reply.outputs.map(metadataOf) };
}

/** With the model's inputs if they are needed: a Map does not tell its keys' and values' types. */
export async function givenInputs(loader: Loader, values: NamedValues): Promise<GivenValues> {
  const hasMaps = Object.values(values ?? {})
    .flat()
    .some((value) => classOf(value) === 'Map');
  if (!hasMaps) return { values };
  return { values, declared: byName(outline(loader.engine, await loader.bytes()).inputs) };
}

export async function findNonFinite(loader: Loader, inputs: NamedValues): Promise<NonFinite[]> {
  const request = findNonFiniteRequest({
    inputs: await givenInputs(loader, inputs),
    ...(await loader.subject()),
  });
  return readFindNonFiniteReply(await loader.send(request)).findings;
}

/** A serialized TensorProto, and its name. */
export function parseTensor(engine: Engine, file: Uint8Array): [string, TensorLike] {
  const { name, tensor } = readParseTensorReply(callOnce(engine, parseTensorRequest({ file })));
  return [name, tensor];
}

export function cast(engine: Engine, tensor: TensorLike, type: ElementType): TensorLike {
  return readCastReply(callOnce(engine, castRequest({ tensor, type }))).tensor;
}
