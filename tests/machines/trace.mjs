// Finds out which of a module's functions run, in any engine. Each one that is watched starts by
// setting a byte of its own in the memory's first kilobyte, which the module leaves unused.
import { addToFunctions, encode } from '../../tools/lib/wasm-functions.mjs';

const FIRST_FLAG = 16;
const MOST_FLAGS = 1000;

/** `watched` lists function indices. */
export function withTracing(binary, watched) {
  if (watched.length > MOST_FLAGS) throw new Error('too many functions are watched');
  const flags = new Map(watched.map((index, flag) => [index, FIRST_FLAG + flag]));
  // (i32.store8 offset=flag (i32.const 0) (i32.const 1))
  const mark = (flag) => ({ prologue: [0x41, 0, 0x41, 1, 0x3a, 0, ...encode(flag)] });
  return addToFunctions(binary, (index) => (flags.has(index) ? mark(flags.get(index)) : {}));
}

/** Call it before the module starts. Returns a function that lists those that have run. */
export function watchMemory(watched) {
  let memory;
  WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
    construct: (Memory, args) => (memory = new Memory(...args)),
  });
  return () => watched.filter((_, flag) => new Uint8Array(memory.buffer)[FIRST_FLAG + flag]);
}
