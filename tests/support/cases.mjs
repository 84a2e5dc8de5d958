// Reads the case folders that tests/data/prepare.sh writes. docs/testing.md describes them.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import protobuf from 'protobufjs';
import { cache } from '../../tools/lib/cache.mjs';

const SITE_PACKAGES = join(cache, 'main/lib/python3.11/site-packages');

// ONNX's default, for the backend tests that state none.
const DEFAULT_TOLERANCE = { rtol: 1e-3, atol: 1e-7 };

// The tensor type and its storage, in the order of TensorProto.DataType from 1.
const ELEMENT_TYPES = [
  ['float32', Float32Array],
  ['uint8', Uint8Array],
  ['int8', Int8Array],
  ['uint16', Uint16Array],
  ['int16', Int16Array],
  ['int32', Int32Array],
  ['int64', BigInt64Array],
  ['string', Array],
  ['bool', Uint8Array],
  ['float16', Uint16Array],
  ['float64', Float64Array],
  ['uint32', Uint32Array],
  ['uint64', BigUint64Array],
  ['complex64', Float32Array],
  ['complex128', Float64Array],
  ['bfloat16', Uint16Array],
  ['float8e4m3fn', Uint8Array],
  ['float8e4m3fnuz', Uint8Array],
  ['float8e5m2', Uint8Array],
  ['float8e5m2fnuz', Uint8Array],
  ['uint4', Uint8Array],
  ['int4', Uint8Array],
  ['float4e2m1', Uint8Array],
  ['float8e8m0', Uint8Array],
  ['uint2', Uint8Array],
  ['int2', Uint8Array],
];

const schema = new protobuf.Root();
schema.resolvePath = (_importer, path) => join(SITE_PACKAGES, path);
schema.loadSync('onnx/onnx-data.proto');

const decode = (type, bytes) => schema.lookupType(`onnx.${type}`).decode(bytes);
const toBigInt = (integer) => BigInt(integer.toString());

function elements(proto, Storage) {
  if (proto.stringData.length) return proto.stringData.map(String);
  if (proto.rawData.length) return new Storage(Uint8Array.from(proto.rawData).buffer);
  const wide = [...proto.int64Data, ...proto.uint64Data].map(toBigInt);
  const listed = [...proto.floatData, ...proto.doubleData, ...proto.int32Data, ...wide];
  return Storage.from(Storage === Uint32Array ? listed.map(Number) : listed);
}

function toTensor(proto) {
  const [type, Storage] = ELEMENT_TYPES[proto.dataType - 1];
  return { type, dims: proto.dims.map(Number), data: elements(proto, Storage) };
}

function toSequence(proto) {
  return [...proto.tensorValues.map(toTensor), ...proto.mapValues.map(toMap)];
}

function toMap(proto) {
  const keys = [...proto.stringKeys.map(String), ...proto.keys.map(toBigInt)];
  const values = toSequence(proto.values);
  return new Map(keys.map((key, index) => [key, values[index].data[0]]));
}

function toOptional({ tensorValue, sequenceValue }) {
  if (tensorValue) return toTensor(tensorValue);
  return sequenceValue ? toSequence(sequenceValue) : null;
}

function readValue(path, declared) {
  const bytes = readFileSync(path);
  if (declared.sequenceType) return toSequence(decode('SequenceProto', bytes));
  if (declared.mapType) return toMap(decode('MapProto', bytes));
  if (declared.optionalType) return toOptional(decode('OptionalProto', bytes));
  return toTensor(decode('TensorProto', bytes));
}

function readValues(folder, role, infos) {
  const read = ({ name, type }, i) => [name, readValue(join(folder, `${role}_${i}.pb`), type)];
  return Object.fromEntries(infos.map(read));
}

/** The path of a case such as 'real/minilm', or of a whole suite. */
export function casePath(name) {
  return join(process.env.ISONNX_CASES ?? join(cache, 'cases'), name);
}

/** The cases of a suite, as 'suite/case'. */
export function listCases(suite) {
  if (!existsSync(casePath(suite))) {
    throw new Error(`the ${suite} suite is missing: run tests/data/prepare.sh`);
  }
  const names = readdirSync(casePath(suite)).map((entry) => `${suite}/${entry}`);
  return names.filter((name) => existsSync(join(casePath(name), 'model.onnx'))).sort();
}

/**
 * Reads a case; `model` is its path. Tensors are plain `{type, dims, data}` objects, sequences are arrays, maps are
 * Maps, and an empty optional is null.
 */
export function readCase(name) {
  const folder = casePath(name);
  const model = join(folder, 'model.onnx');
  const { graph } = decode('ModelProto', readFileSync(model));
  const defaults = new Set(graph.initializer.map((initializer) => initializer.name));
  const inputs = graph.input.filter((input) => !defaults.has(input.name));
  const entries = readdirSync(folder).map((entry) => join(folder, entry));
  const dataSets = entries
    .filter((path) => basename(path).startsWith('test_data_set_'))
    .sort()
    .map((path) => ({
      inputs: readValues(path, 'input', inputs),
      outputs: readValues(path, 'output', graph.output),
    }));
  const stated = join(folder, 'data.json');
  const tolerance = existsSync(stated) ? JSON.parse(readFileSync(stated)) : DEFAULT_TOLERANCE;
  return { model, dataSets, tolerance };
}
