import * as common from 'onnxruntime-common';
import { IsonnxError, classOf, coded, show, withCode, wrapError } from '../base/errors.js';
import {
  type ElementFacts,
  type ElementType,
  type NumberArray,
  factsOfName,
  holds,
  holdsPlainValues,
  inferFacts,
  lengthFor,
} from './element-types.js';

export type TensorData = NumberArray | readonly string[];

/** Anything of this shape is accepted as a tensor. */
export interface TensorLike {
  readonly type: ElementType;
  readonly dims: readonly number[];
  readonly data: TensorData;
}

function invalid(place: string, detail: string): IsonnxError {
  return new IsonnxError('INVALID_INPUT', `${place}: ${detail}`);
}

function requireFacts(type: unknown, place: string): ElementFacts {
  const facts = factsOfName(type);
  if (!facts) throw invalid(place, `${show(type)} is not an element type`);
  return facts;
}

/** Throws unless the three parts of a tensor agree. Returns the number of elements. */
function checkParts(facts: ElementFacts, data: unknown, dims: unknown, place: string): number {
  if (!holds(data, facts)) {
    const expected = facts.array?.name ?? 'an array of strings';
    throw invalid(place, `${facts.name} data must be ${expected}, not ${show(data)}`);
  }
  if (!Array.isArray(dims) || !dims.every((size) => Number.isSafeInteger(size) && size >= 0)) {
    throw invalid(place, `dims must be an array of non-negative integers, not ${show(dims)}`);
  }
  const size = (dims as number[]).reduce((product, next) => product * next, 1);
  const [needed, { length }] = [lengthFor(facts, size), data as TensorData];
  if (length !== needed) {
    throw invalid(place, `dims ${show(dims)} need data of length ${needed}, not ${length}`);
  }
  return size;
}

/** Checks a tensor that may come from elsewhere, or may have been changed since it was made. */
export function checkTensor({ type, data, dims }: TensorLike, place: string): ElementFacts {
  const facts = requireFacts(type, place);
  checkParts(facts, data, dims, place);
  return facts;
}

function toStorage(facts: ElementFacts, data: unknown): unknown {
  const { name, array } = facts;
  if (!array) return data;
  if (Array.isArray(data)) {
    if (!holdsPlainValues(facts)) {
      throw invalid('Tensor', `${name} data must be bit patterns in a ${array.name}, not an Array`);
    }
    try {
      return array.from(data, name.endsWith('int64') ? BigInt : undefined);
    } catch (error) {
      throw wrapError('INVALID_INPUT', `Tensor: bad ${name} element`, error);
    }
  }
  if (!ArrayBuffer.isView(data) || classOf(data) === array.name || !holds(data, facts)) return data;
  return new array(data.buffer, data.byteOffset, data.byteLength / array.BYTES_PER_ELEMENT);
}

function refuseGpu(): never {
  throw new IsonnxError('UNSUPPORTED', 'tensors are always in CPU memory; read `data`');
}

// These read only `dims` and `data`.
const imageMethods = common.Tensor.prototype as common.Tensor;

/** Makes a tensor's data when it is first asked for. */
export interface DataSource {
  makeData(): TensorData;
}

const laziness = Symbol();

interface Lazy {
  readonly [laziness]: { readonly owner: object; source?: DataSource; data?: TensorData };
}

class CpuTensor implements TensorLike {
  type: ElementType;
  dims: readonly number[];
  size: number;
  // transformers.js writes to a field of this name.
  cpuData: TensorData | undefined;

  constructor(first: unknown, second?: unknown, third?: unknown) {
    try {
      const isTyped = typeof first === 'string';
      const facts = isTyped ? requireFacts(first, 'Tensor') : inferFacts(first);
      if (!facts) throw invalid('Tensor', `cannot tell the element type of ${show(first)}`);
      const data = toStorage(facts, isTyped ? second : first) as TensorData;
      const dims = (isTyped ? third : second) ?? [data?.length];
      this.size = checkParts(facts, data, dims, 'Tensor');
      this.type = facts.name;
      this.dims = dims as number[];
      this.cpuData = data;
    } catch (error) {
      throw withCode(error);
    }
  }

  get data(): TensorData {
    if (!this.cpuData) throw invalid('Tensor', 'it has been disposed');
    return this.cpuData;
  }

  get location(): 'cpu' | 'none' {
    return unreadSourceOf(this) || this.cpuData ? 'cpu' : 'none';
  }

  get texture(): never {
    return refuseGpu();
  }

  get gpuBuffer(): never {
    return refuseGpu();
  }

  get mlTensor(): never {
    return refuseGpu();
  }

  async getData(): Promise<TensorData> {
    return this.data;
  }

  dispose(): void {
    this.cpuData = undefined;
  }

  reshape(dims: readonly number[]): CpuTensor {
    return new CpuTensor(this.type, this.data, dims);
  }

  toImageData(options?: common.TensorToImageDataOptions): ImageData {
    return coded(() => imageMethods.toImageData.call(this, options))();
  }

  toDataURL(options?: common.TensorToDataUrlOptions): string {
    return coded(() => imageMethods.toDataURL.call(this, options))();
  }

  static async fromImage(image: ImageData, options?: object): Promise<CpuTensor> {
    const { type, data, dims } = await coded(() => common.Tensor.fromImage(image, options))();
    return new CpuTensor(type, data, dims);
  }

  static fromPinnedBuffer(type: ElementType, data: TensorData, dims?: number[]): CpuTensor {
    return new CpuTensor(type, data, dims);
  }

  static fromTexture = refuseGpu;
  static fromGpuBuffer = refuseGpu;
  static fromMLTensor = refuseGpu;
}

// One descriptor for all, so that engines give these tensors one layout.
const lazyData: PropertyDescriptor = {
  get(this: Lazy) {
    const state = this[laziness];
    if (state.source) state.data = state.source.makeData();
    state.source = undefined;
    return state.data;
  },
  set(this: Lazy, data: TensorData | undefined) {
    Object.assign(this[laziness], { source: undefined, data });
  },
  enumerable: true,
  configurable: true,
};

export function lazyTensor(type: ElementType, dims: number[], source: DataSource): TensorLike {
  const tensor = Object.create(CpuTensor.prototype) as CpuTensor;
  tensor.type = type;
  tensor.dims = dims;
  tensor.size = dims.reduce((product, next) => product * next, 1);
  Object.defineProperty(tensor, laziness, { value: { owner: tensor, source, data: undefined } });
  return Object.defineProperty(tensor, 'cpuData', lazyData);
}

/** Undefined unless this is a lazy tensor whose data has been neither read nor replaced. */
export function unreadSourceOf(value: unknown): DataSource | undefined {
  const state = (value as Partial<Lazy> | null | undefined)?.[laziness];
  return state?.owner === value ? state?.source : undefined;
}

export type TensorConstructor = common.TensorConstructor & {
  /** For the element types that onnxruntime-common lacks. */
  new (
    type: ElementType,
    data: TensorData | readonly number[] | readonly bigint[] | readonly boolean[],
    dims?: readonly number[],
  ): TensorLike;
};

export type Tensor = common.Tensor;
export const Tensor = CpuTensor as unknown as TensorConstructor;

export declare namespace Tensor {
  type Type = common.Tensor.Type;
  type DataType = common.Tensor.DataType;
  type DataTypeMap = common.Tensor.DataTypeMap;
  type ElementType = common.Tensor.ElementType;
  type ElementTypeMap = common.Tensor.ElementTypeMap;
  type DataLocation = common.Tensor.DataLocation;
}
