// Tensors as JSON, for contenders that are not Node processes.

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

function encode({ type, dims, data }) {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  return { type, dims, array: data.constructor.name, text: bytes.toString('base64') };
}

function decode({ type, dims, array, text }) {
  return {
    type,
    dims,
    data: new globalThis[array](Uint8Array.from(Buffer.from(text, 'base64')).buffer),
  };
}

export const encodeAll = (tensors) => mapValues(tensors, encode);
export const decodeAll = (tensors) => mapValues(tensors, decode);
