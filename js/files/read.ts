// Reads a model's inputs from .npy, .npz, .pb and JSON files.
import { parseTensor } from '../api/toolbox.js';
import { IsonnxError } from '../base/errors.js';
import type { Engine } from '../engine/engine.js';
import type { TensorLike } from '../tensors/tensor.js';
import type { ValueMetadata } from '../wire/metadata.js';
import type { Value } from '../wire/values.js';
import { fitShape, fitType } from './fit.js';
import { isObject, isTensorObject, parseJson, valueFromJson } from './json.js';
import { isNpy, readNpy } from './npy.js';
import { unpackNpz } from './npz.js';

export interface ValueFile {
  readonly path: string;
  readonly bytes: Uint8Array;
  /** The input that it is for. Without one, the file's own names count. */
  readonly name?: string;
}

/** A value that is read once its input is known. */
type Member = (declared: ValueMetadata | undefined) => Value;

function jsonMembers(
  engine: Engine,
  file: ValueFile,
  inputs: readonly ValueMetadata[],
): [string, Member][] {
  const json = parseJson(file.bytes);
  const member =
    (item: unknown): Member =>
    (declared) =>
      valueFromJson(engine, item, declared);
  if (!isObject(json)) return [['', member(json)]];
  const isInput = (key: string): boolean => inputs.some(({ name }) => name === key);
  const target = inputs.find(({ name }) => name === (file.name ?? name));
  const isOneValue = isTensorObject(json) || (target?.isTensor === false && target.kind === 'map');
  if (isOneValue && !Object.keys(json).every(isInput)) return [['', member(json)]];
  return Object.entries(json).map(([name, item]) => [name, member(item)]);
}

async function membersOf(
  engine: Engine,
  file: ValueFile,
  inputs: readonly ValueMetadata[],
): Promise<[string, Member][]> {
  const { path, bytes } = file;
  if (bytes.length === 0) throw new Error('it is empty');
  if (isNpy(bytes)) return [['', () => readNpy(bytes)]];
  if (bytes[0] === 0x50 && bytes[1] === 0x4b) {
    return (await unpackNpz(bytes)).map(([name, npy]) => [name, () => readNpy(npy)]);
  }
  if (/\.json$/i.test(path)) return jsonMembers(engine, file, inputs);
  if (!/\.pb$/i.test(path))
    throw new Error('it is not in the .npy or .npz format, nor named .pb or .json');
  const [name, tensor] = parseTensor(engine, bytes);
  return [[name, () => tensor]];
}

function assign(
  members: [string, Member][],
  name: string | undefined,
  inputs: readonly ValueMetadata[],
): [string, Member][] {
  const list = (names: string[]): string =>
    names.map((item) => `'${item}'`).join(', ') || 'nothing';
  if (members.length === 0) throw new Error('it holds no value');
  const target = name ?? (inputs.length === 1 && members.length === 1 ? inputs[0].name : undefined);
  if (target === undefined) {
    if (members[0][0] !== '') return members;
    throw new Error(
      `say which input it is, as NAME=FILE; the model has ${list(inputs.map((input) => input.name))}`,
    );
  }
  const found = members.length === 1 ? members[0] : members.find(([key]) => key === target);
  if (!found) throw new Error(`it holds ${list(members.map(([key]) => key))}, but not '${target}'`);
  return [[target, found[1]]];
}

/** A flat list gets its shape from `shapes`, or else from the model. */
export async function readValues(
  engine: Engine,
  file: ValueFile,
  inputs: readonly ValueMetadata[],
  shapes: ReadonlyMap<string, readonly number[]> = new Map(),
): Promise<[string, Value][]> {
  let place = `'${file.path}'`;
  try {
    return assign(await membersOf(engine, file, inputs), file.name, inputs).map(([name, read]) => {
      place = `'${file.path}' as '${name}'`;
      const declared = inputs.find((input) => input.name === name);
      const value = read(declared);
      if (!declared?.isTensor || !declared.type) return [name, value];
      const typed = fitType(engine, value as TensorLike, declared.type);
      return [name, fitShape(typed, shapes.get(name) ?? declared.shape)];
    });
  } catch (cause) {
    const detail = (cause as Error).message.replace(/^[A-Z_]+: (Tensor: )?/, '');
    throw new IsonnxError('INVALID_INPUT', `cannot read ${place}: ${detail}`, { cause });
  }
}
