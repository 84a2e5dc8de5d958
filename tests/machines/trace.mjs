// Finds out which of a module's functions run, in any engine. Each one that is watched starts by
// setting a byte of its own in the memory's first kilobyte, which the module leaves unused.

const FIRST_FLAG = 16;
const MOST_FLAGS = 1000;
const [IMPORTS, CODE] = [2, 10];

function encode(number) {
  return number < 128 ? [number] : [(number & 127) | 128, ...encode(number >>> 7)];
}

function concatenate(parts) {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((offset, part) => (whole.set(part, offset), offset + part.length), 0);
  return whole;
}

/** `watched` lists function indices. */
export function withTracing(binary, watched) {
  if (watched.length > MOST_FLAGS) throw new Error('too many functions are watched');
  let position = 8;
  const number = () => {
    const byte = binary[position++];
    return byte < 128 ? byte : (byte & 127) + number() * 128;
  };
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
  let sectionStart;
  let sectionEnd = position;
  for (let id; id !== CODE;) {
    sectionStart = position = sectionEnd;
    id = number();
    sectionEnd = number() + position;
    if (id === IMPORTS) imported = countImportedFunctions();
  }

  const flags = new Map(watched.map((index, flag) => [index - imported, FIRST_FLAG + flag]));
  const parts = [];
  let copied = position;
  for (let index = 0, count = number(); index < count; index++) {
    const start = position;
    const size = number();
    const body = position;
    if (flags.has(index)) {
      for (let fields = 2 * number(); fields > 0; fields--) number();
      // (i32.store8 offset=flag (i32.const 0) (i32.const 1))
      const mark = [0x41, 0, 0x41, 1, 0x3a, 0, ...encode(flags.get(index))];
      parts.push(binary.subarray(copied, start), encode(size + mark.length));
      parts.push(binary.subarray(body, position), mark);
      copied = position;
    }
    position = body + size;
  }
  const code = concatenate([...parts, binary.subarray(copied, sectionEnd)]);
  const head = [CODE, ...encode(code.length)];
  return concatenate([binary.subarray(0, sectionStart), head, code, binary.subarray(sectionEnd)]);
}

/** Call it before the module starts. Returns a function that lists those that have run. */
export function watchMemory(watched) {
  let memory;
  WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
    construct: (Memory, args) => (memory = new Memory(...args)),
  });
  return () => watched.filter((_, flag) => new Uint8Array(memory.buffer)[FIRST_FLAG + flag]);
}
