// NumPy's .npy format. The libraries for it read neither big-endian nor Fortran-order arrays.
import { type ElementFacts, type ElementType, factsOfName } from '../tensors/element-types.js';
import { Tensor, type TensorLike } from '../tensors/tensor.js';
import { bytesOf } from '../wire/message.js';

const magic = '\x93NUMPY';

const typeCodes: Partial<Record<ElementType, string>> = {
  bool: 'b1',
  int8: 'i1',
  int16: 'i2',
  int32: 'i4',
  int64: 'i8',
  uint8: 'u1',
  uint16: 'u2',
  uint32: 'u4',
  uint64: 'u8',
  float16: 'f2',
  float32: 'f4',
  float64: 'f8',
  complex64: 'c8',
  complex128: 'c16',
};

export const fitsNpy = (type: ElementType): boolean => type === 'string' || type in typeCodes;

export function isNpy(bytes: Uint8Array): boolean {
  return String.fromCharCode(...bytes.subarray(0, magic.length)) === magic;
}

interface Header {
  readonly dtype: string;
  readonly isFortran: boolean;
  readonly dims: number[];
  readonly end: number;
}

function readHeader(bytes: Uint8Array): Header {
  if (!isNpy(bytes)) throw new Error('it is not in the .npy format');
  const start = bytes[6] === 1 ? 10 : 12;
  const end = start + bytes.subarray(8, start).reduceRight((sum, byte) => 256 * sum + byte, 0);
  if (end > bytes.length) throw new Error('it is cut off within its header');
  const text = new TextDecoder().decode(bytes.subarray(start, end));
  if (/'descr':\s*\[/.test(text))
    throw new Error('it is a record array; save each field by itself');
  const dtype = /'descr':\s*'([^']*)'/.exec(text)?.[1];
  const order = /'fortran_order':\s*(True|False)/.exec(text)?.[1];
  const shape = /'shape':\s*\(([\d\s,L]*)\)/.exec(text)?.[1];
  const dims = shape?.match(/\d+/g)?.map(Number) ?? [];
  if (!dtype || !order || shape === undefined || !dims.every(Number.isSafeInteger)) {
    throw new Error('its header is damaged');
  }
  return { dtype, isFortran: order === 'True', dims, end };
}

function toRowMajor(source: Uint8Array, dims: number[], width: number): Uint8Array {
  const target = new Uint8Array(source.length);
  for (let place = 0; place < target.length; place += width) {
    let index = 0;
    for (let axis = dims.length - 1, rest = place / width; axis >= 0; axis--) {
      index = index * dims[axis] + (rest % dims[axis]);
      rest = Math.floor(rest / dims[axis]);
    }
    for (let byte = 0; byte < width; byte++) target[place + byte] = source[index * width + byte];
  }
  return target;
}

/** NumPy pads each string to one width with zeros. */
function readStrings(bytes: Uint8Array, width: number, isUnicode: boolean): string[] {
  return Array.from({ length: bytes.length / width }, (_, index) => {
    const { buffer } = bytes.slice(index * width, (index + 1) * width);
    const units = isUnicode ? new Uint32Array(buffer) : new Uint8Array(buffer);
    let length = units.length;
    while (units[length - 1] === 0) length--;
    if (!isUnicode)
      return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(
        units.subarray(0, length),
      );
    return Array.from(units.subarray(0, length), (point) => String.fromCodePoint(point)).join('');
  });
}

export function readNpy(file: Uint8Array): TensorLike {
  const { dtype, isFortran, dims, end } = readHeader(file);
  if (dtype.includes('O')) {
    throw new Error('it holds pickled Python objects; save it with .astype(str) or a number type');
  }
  const [, order, kind, digits] = /^([<>|=]?)([a-zA-Z])([1-9]\d*)$/.exec(dtype) ?? [];
  const isText = kind === 'U' || kind === 'S';
  const type = isText
    ? 'string'
    : Object.entries(typeCodes).find(([, code]) => code === kind + digits)?.[0];
  if (!type) throw new Error(`its dtype '${dtype}' is no type of ONNX`);

  const { name, array } = factsOfName(type) as ElementFacts;
  const width = Number(digits) * (kind === 'U' ? 4 : 1);
  const needed = dims.reduce((product, size) => product * size, width);
  if (file.length - end !== needed) {
    const cause = file.length - end < needed ? 'it is cut off' : 'more follows its array';
    throw new Error(
      `${cause}: ${name} [${dims.join()}] takes ${needed} bytes, not ${file.length - end}`,
    );
  }
  const stored = file.subarray(end);
  const bytes = isFortran ? toRowMajor(stored, dims, width) : new Uint8Array(stored);
  if (order === '>' && kind !== 'S') {
    const unit = array?.BYTES_PER_ELEMENT ?? 4;
    for (let place = 0; place < bytes.length; place += unit)
      bytes.subarray(place, place + unit).reverse();
  }
  return new Tensor(
    name,
    array ? new array(bytes.buffer) : readStrings(bytes, width, kind === 'U'),
    dims,
  );
}

function packStrings(strings: readonly string[]): [string, Uint8Array] {
  const rows = strings.map((text) => Array.from(text, (letter) => letter.codePointAt(0) as number));
  const width = rows.reduce((most, row) => Math.max(most, row.length), 1);
  const points = new Uint32Array(width * rows.length);
  rows.forEach((row, index) => points.set(row, index * width));
  return [`U${width}`, bytesOf(points)];
}

/** For a tensor of a type that `fitsNpy`. */
export function writeNpy({ type, dims, data }: TensorLike): Uint8Array {
  const [code, body] = ArrayBuffer.isView(data)
    ? [typeCodes[type], bytesOf(data)]
    : packStrings(data);
  const shape = dims.map((size) => `${size},`).join(' ');
  const text = `{'descr': '<${code}', 'fortran_order': False, 'shape': (${shape}), }`;
  // The data starts at a multiple of 64 bytes.
  const length = Math.ceil((text.length + 11) / 64) * 64 - 10;
  const header = `${magic}\x01\x00${String.fromCharCode(length % 256, length >> 8)}${text.padEnd(length - 1)}\n`;
  const file = new Uint8Array(header.length + body.length);
  file.set(Array.from(header, (letter) => letter.charCodeAt(0)));
  file.set(body, header.length);
  return file;
}
