// Edits the functions of a WebAssembly binary. It uses nothing of Node, so any engine can run it.

const [IMPORTS, CODE] = [2, 10];

/**
 * @typedef {object} Additions
 * @property {number} [local] the type of one more local variable, which follows the others
 * @property {number[]} [prologue] instructions to start with
 */

/**
 * @param {number} number
 * @returns {number[]} as unsigned LEB128
 */
export function encode(number) {
  return number < 128 ? [number] : [(number & 127) | 128, ...encode(number >>> 7)];
}

/** @param {ArrayLike<number>[]} parts */
function concatenate(parts) {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((offset, part) => (whole.set(part, offset), offset + part.length), 0);
  return whole;
}

/**
 * @param {Uint8Array} binary
 * @param {(index: number) => Additions} additionsTo
 */
export function addToFunctions(binary, additionsTo) {
  let position = 8;
  /** @returns {number} */
  const number = () => {
    const byte = binary[position++];
    return byte < 128 ? byte : (byte & 127) + number() * 128;
  };
  /** @param {number} length */
  const skip = (length) => (position += length);

  function countImportedFunctions() {
    let functions = 0;
    for (let left = number(); left > 0; left--) {
      skip(number());
      skip(number());
      // All others are functions, which have a type. A memory has flags and two limits.
      const isMemory = number() === 2;
      for (let fields = isMemory ? 3 : 1; fields > 0; fields--) number();
      if (!isMemory) functions++;
    }
    return functions;
  }

  let imported = 0;
  let sectionStart = position;
  let sectionEnd = position;
  for (let id; id !== CODE;) {
    sectionStart = position = sectionEnd;
    id = number();
    sectionEnd = number() + position;
    if (id === IMPORTS) imported = countImportedFunctions();
  }

  const count = number();
  /** @type {ArrayLike<number>[]} */
  const parts = [encode(count)];
  for (let index = imported; index < imported + count; index++) {
    const { local, prologue = [] } = additionsTo(index);
    const end = number() + position;
    const groups = number();
    const locals = position;
    for (let fields = 2 * groups; fields > 0; fields--) number();
    const body = [
      encode(local ? groups + 1 : groups),
      binary.subarray(locals, position),
      local ? [1, local] : [],
      prologue,
      binary.subarray(position, end),
    ];
    parts.push(encode(body.reduce((sum, part) => sum + part.length, 0)), ...body);
    position = end;
  }
  const code = concatenate(parts);
  const head = [CODE, ...encode(code.length)];
  return concatenate([binary.subarray(0, sectionStart), head, code, binary.subarray(sectionEnd)]);
}
