// Finishes the linked WebAssembly module.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cache, ensure, recipeOf, sha256 } from './cache.mjs';
import { emscripten, tool } from './environments.mjs';
import { run } from './process.mjs';
import { addToFunctions } from './wasm-functions.mjs';

/** @typedef {import('../../js/wasm/variants.js').Layout} Layout */

// Safari 16.4 has all of these but the last.
const features = [
  'threads',
  'bulk-memory',
  'exception-handling',
  'mutable-globals',
  'nontrapping-float-to-int',
  'sign-ext',
  'multivalue',
  'reference-types',
  'simd',
  'relaxed-simd',
].map((name) => `--enable-${name}`);

// The relaxed SIMD instructions whose every allowed behaviour the kernels deal with, as
// docs/numerics.md explains, by opcode, with their numbers of operands. js/wasm/variants.ts asks
// the engine for each.
const relaxedOperands = new Map([
  [0x105, 3], // f32x4.relaxed_madd
  [0x112, 2], // i16x8.relaxed_dot_i8x16_i7x16_s
]);

/**
 * @param {string} path
 * @returns {[number, number][]}
 */
function findRelaxedInstructions(path) {
  const listing = execFileSync(tool('llvm-objdump'), ['-d', path], { maxBuffer: 2 ** 29 });
  const lines = listing.toString('latin1').matchAll(/^ *(\w+): fd ([89]\w) 02 /gm);
  return [...lines].map(([, offset, lowByte]) => {
    const opcode = 0x80 + parseInt(lowByte, 16);
    const operands = relaxedOperands.get(opcode);
    if (operands === undefined) {
      throw new Error(
        `${path} has the relaxed instruction 0x${opcode.toString(16)}, whose results may differ between engines`,
      );
    }
    return [parseInt(offset, 16), operands];
  });
}

/**
 * @param {string} path
 * @returns {Layout}
 */
function findLayout(path) {
  const binary = readFileSync(path);
  // The import's name, its kind, and the flags of a shared memory. Then come two LEB128 numbers.
  const marker = Buffer.from('\x06memory\x02\x03');
  const memoryFlags = binary.indexOf(marker) + marker.length - 1;
  const initialPages = (binary[memoryFlags + 1] & 0x7f) | (binary[memoryFlags + 2] << 7);
  const relaxed = findRelaxedInstructions(path);
  if (!binary.includes(marker) || relaxed.some(([offset]) => binary[offset] !== 0xfd)) {
    throw new Error(`${path} is not laid out as expected`);
  }
  const { structs, defines } = JSON.parse(
    readFileSync(join(emscripten, 'src/struct_info_generated.json'), 'utf8'),
  );
  const thread = { stackField: structs.pthread.stack, stackSizeField: structs.pthread.stack_size };
  const errno = { again: defines.EAGAIN, notImplemented: defines.ENOSYS };
  return { memoryFlags, initialPages, relaxed, thread, errno };
}

/**
 * JavaScriptCore on ARM keeps values in registers whose upper half a call may destroy, if it takes a
 * function for one without vectors. It does so even after inlining vector code into it.
 * @param {string} source
 * @param {string} target
 */
function giveEachFunctionAVector(source, target) {
  const v128 = 0x7b;
  writeFileSync(
    target,
    addToFunctions(readFileSync(source), () => ({ local: v128 })),
  );
}

/**
 * Optimizes the module and finds what js/wasm/variants.ts changes. All clones share the result.
 * @param {string} linked
 * @param {boolean} quick leaves the module unoptimized, with its function names
 * @returns {Promise<{binary: Buffer, layout: Layout, symbols?: string}>} `symbols` is a file that
 *   names the optimized module's functions
 */
export async function finishModule(linked, quick) {
  if (quick) {
    const marked = `${linked}.quick`;
    giveEachFunctionAVector(linked, marked);
    return { binary: readFileSync(marked), layout: findLayout(marked) };
  }
  const recipe =
    sha256(readFileSync(linked)).slice(0, 16) +
    recipeOf('tools/lib/wasm.mjs', 'tools/lib/wasm-functions.mjs');
  const folder = join(cache, 'modules', recipe);
  const [result, layoutFile] = [join(folder, 'isonnx.wasm'), join(folder, 'layout.json')];
  const symbols = join(folder, 'symbols.txt');
  await ensure(folder, recipe, () => {
    console.error('Optimizing the WebAssembly module');
    mkdirSync(folder, { recursive: true });
    const passes = ['-O2', '--low-memory-unused', '--zero-filled-memory', '--strip-producers'];
    // After inlining into a function, wasm-opt moves its vector constants back into its loops, where
    // V8 builds them anew in each round. So would -O3.
    passes.push('--one-caller-inline-max-function-size=0');
    passes.push(`--symbolmap=${symbols}`);
    run(join(cache, 'auxiliary/bin/wasm-opt'), [linked, '-o', result, ...passes, ...features]);
    giveEachFunctionAVector(result, result);
    writeFileSync(layoutFile, JSON.stringify(findLayout(result)));
  });
  const layout = JSON.parse(readFileSync(layoutFile, 'utf8'));
  return { binary: readFileSync(result), layout, symbols };
}
