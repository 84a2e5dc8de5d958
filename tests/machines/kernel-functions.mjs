// Lists the kernels' functions, as `{ id, name }`. A name starts with its instruction set.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../tools/lib/cache.mjs';
import { tool } from '../../tools/lib/environments.mjs';

// The loops for float64 and integers have one source, which the compiler vectorizes.
const WIDE_TYPE = /[< ](double|(unsigned )?long( long)?)>|<double,/;

function kernelsAmong(functions) {
  return functions.flatMap(({ id, symbol }) => {
    const [, set, rest] = /^[^<(]*?isonnx::(\w+)::((?:dot|lanes)::.*)/.exec(symbol) ?? [];
    if (!set || WIDE_TYPE.test(rest) || rest.includes('.cold')) return [];
    const name = rest.replace(/isonnx::\w+::|\(anonymous namespace\)::|dot::|lanes::/g, '');
    return [{ id, name: `${set} ${name}` }];
  });
}

/** The ids are function indices. */
export function moduleKernels() {
  const listing = readFileSync(join(root, 'build/wasm/symbols.txt'), 'utf8');
  const unescaped = (text) =>
    text.replace(/\\(\w\w)/g, (_, code) => String.fromCharCode(parseInt(code, 16)));
  const rows = [...listing.matchAll(/^(\d+):(.*)/gm)];
  return kernelsAmong(
    rows.map(([, id, symbol]) => ({ id: Number(id), symbol: unescaped(symbol) })),
  );
}

function symbolsOf(program, ...flags) {
  const args = ['--defined-only', ...flags, program];
  const listing = execFileSync(tool('llvm-nm'), args, { encoding: 'utf8', maxBuffer: 2 ** 28 });
  return [...listing.matchAll(/^(\w+) [tw] (.*)/gim)].map(([, id, symbol]) => ({ id, symbol }));
}

/** The ids are addresses. */
export function programKernels(program) {
  return kernelsAmong(symbolsOf(program, '--demangle'));
}

/** QEMU names the function of each block that it translates, which it does to run the block. */
export function addressesInLog(program, log) {
  const names = new Set(readFileSync(log, 'latin1').match(/(?<=^IN: ).+/gm));
  return symbolsOf(program).flatMap(({ id, symbol }) => (names.has(symbol) ? [id] : []));
}
