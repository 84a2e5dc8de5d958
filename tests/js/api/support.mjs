import * as native from 'isonnx/native';
import * as wasm from 'isonnx/wasm';

export const targets = Object.entries({ native, wasm });

/** Expects `work` to reject with this code, and with a message that holds each of `words`. */
export async function expectError(work, code, ...words) {
  const error = await work.then(
    () => new Error('nothing was thrown'),
    (reason) => reason,
  );
  expect({ code: error.code, message: error.message }).toMatchObject({ code });
  expect(error).toBeInstanceOf(wasm.IsonnxError);
  for (const word of words) expect(error.message).toContain(word);
}

export function floats(values, dims) {
  return new wasm.Tensor('float32', values, dims);
}
