// Usage: node tools/check-symbols.mjs <object or archive...>
// Fails if the core's symbols show that a result could depend on the host or on the linker.
import { execFileSync } from 'node:child_process';
import { tool } from './lib/environments.mjs';
import { main } from './lib/process.mjs';

// IEEE 754 leaves the rounding of these to each C library.
const transcendental = new RegExp(
  '^_*(c?(a?(sin|cos|tan)h?|exp|log|pow)|atan2|sincos|exp(2|10|m1)|log(2|10|1p)|cbrt|hypot|erfc?|' +
    '[lt]gamma|[jy][01n]|cabs|carg|csqrt)[fl]?(_r|_finite)?$',
);
// CMake puts the objects of such an instruction set in a folder that is named after it.
const optionalInstructionSet = /_(avx2|avx512|wasm_relaxed)\.dir\//;

/**
 * @param {string} file
 * @param {string} type as nm abbreviates it
 * @param {string} name
 * @returns {string | undefined}
 */
function problemWith(file, type, name) {
  if (type === 'U' && transcendental.test(name)) {
    return `calls the C library's ${name}; use core/math`;
  }
  const isa = optionalInstructionSet.exec(file)?.[1];
  if (!isa) return undefined;
  if (name.startsWith('_GLOBAL__sub_I')) return `runs ${isa} code at start-up, on any processor`;
  if (type === 'W' && !name.includes(isa) && name !== '__clang_call_terminate') {
    return `defines ${name}, so the linker may keep its ${isa} copy for every processor`;
  }
  return undefined;
}

await main(() => {
  const args = ['--print-file-name', '--demangle', '--quiet', ...process.argv.slice(2)];
  const listing = execFileSync(tool('llvm-nm'), args, { encoding: 'utf8', maxBuffer: 2 ** 28 });
  const problems = [...listing.matchAll(/^(.+?): [\da-f ]+ (\w) (.+)$/gm)].flatMap(
    ([, file, type, name]) => {
      const problem = problemWith(file, type, name);
      return problem ? [`${file} ${problem}`] : [];
    },
  );
  if (problems.length > 0) throw new Error(`forbidden symbols:\n${problems.join('\n')}`);
});
