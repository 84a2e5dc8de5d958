// The emulated machines. `sets` are the instruction sets that each must offer. Of the kernel
// functions whose names match `kernels`, each must run there, unless it matches `unreachable`.
import { listCases } from '../support/cases.mjs';

// ARMv8.0, and one that has I8MM too.
export const [OLD_ARM, NEW_ARM] = ['cortex-a72', 'max,sve=off,pauth=off'];

// Only for engines that have the relaxed dot product but no FMA.
const WITHOUT_FMA = /Work<\w+, \d, false>|with_best_dot<false>|without_fma|with_dot_product/;

const relaxedWasm = {
  sets: ['wasm-relaxed', 'wasm'],
  kernels: /^wasm/,
  unreachable: WITHOUT_FMA,
};
const plainWasm = { sets: ['wasm'], kernels: /^wasm128/ };
const wasmWithoutFma = {
  sets: ['wasm'],
  kernels: /^wasm128|Work<|multiply_integers/,
  unreachable: /^wasm128.*(Work<|with_best_dot|multiply_blocks|multiply_integers)/,
};
// With one lane, planes serve only groups whose outputs fit a panel, which has two columns.
const WIDE_SCALAR_PLANES = /^scalar multiply_rows<\w+, [34]/;
const scalar = { sets: ['scalar'], kernels: /^scalar/, unreachable: WIDE_SCALAR_PLANES };

export const machines = [
  { name: 'V8 on AArch64', cpu: OLD_ARM, runner: 'node', entry: 'wasm', ...relaxedWasm },
  { name: 'JavaScriptCore on AArch64', cpu: OLD_ARM, runner: 'jsc', ...plainWasm },
  {
    name: 'C++ on AArch64 without I8MM',
    cpu: OLD_ARM,
    runner: 'cpp',
    sets: ['neon', 'scalar'],
    kernels: /^(neon|scalar)/,
    unreachable: new RegExp(`ByteDot|${WIDE_SCALAR_PLANES.source}`),
  },
  {
    name: 'C++ on AArch64 with I8MM',
    cpu: NEW_ARM,
    runner: 'cpp',
    sets: ['neon', 'scalar'],
    kernels: /^neon/,
    unreachable: /PairDot|CrossDot|SmallCodeDot, 4/,
  },
  {
    name: 'V8 on x86 without AVX',
    cpu: 'Nehalem',
    runner: 'node',
    entry: 'wasm',
    ...wasmWithoutFma,
  },
  {
    name: 'V8 on x86 without FMA',
    cpu: 'SandyBridge',
    runner: 'node',
    entry: 'wasm',
    ...wasmWithoutFma,
  },
  {
    name: 'V8 on x86 without AVX-512',
    cpu: 'Haswell',
    runner: 'node',
    entry: 'wasm',
    ...relaxedWasm,
  },
  { name: 'C++ on x86 without AVX', cpu: 'Nehalem', runner: 'cpp', ...scalar },
  {
    name: 'The addon on x86 without FMA',
    cpu: 'SandyBridge',
    runner: 'node',
    entry: 'native',
    sets: ['scalar'],
  },
  {
    name: 'C++ on x86 without AVX-512',
    cpu: 'Haswell',
    runner: 'cpp',
    sets: ['avx2', 'scalar'],
    kernels: /^avx2/,
    unreachable: /ByteDot/,
  },
].map((machine) => ({ ...machine, isArm: [OLD_ARM, NEW_ARM].includes(machine.cpu) }));

const GOLDEN_SMALL = ['backend', 'reported', 'kernels'];
const OTHER_SMALL = ['related', 'corrections', 'differential', 'exports'];

export const quickCases = () => [...GOLDEN_SMALL.flatMap(listCases), 'real/minilm-q8'];
export const allCases = () => [...GOLDEN_SMALL, ...OTHER_SMALL, 'real'].flatMap(listCases);
