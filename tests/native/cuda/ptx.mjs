// Looks in PTX for instructions whose result could differ from the CPU's.
import { readFileSync } from 'node:fs';

const isFloat = (/** @type {string[]} */ parts) => parts.some((part) => /^b?f\d+(x2)?$/.test(part));

/** @type {[string, (parts: string[]) => boolean][]} */
const rules = [
  ['is approximate', (parts) => parts.includes('approx') || parts.includes('full')],
  ['flushes subnormals', (parts) => parts.includes('ftz')],
  [
    // The assembler may fuse a multiplication and an addition that name no rounding.
    'does not round to nearest explicitly',
    (parts) =>
      /^(add|sub|mul|mad|fma|div|rcp|sqrt)$/.test(parts[0]) &&
      isFloat(parts) &&
      !parts.includes('rn'),
  ],
  ['adds floats in no fixed order', (parts) => /^(atom|red)$/.test(parts[0]) && isFloat(parts)],
  ['uses tensor cores for floats', (parts) => /mma$/.test(parts[0]) && isFloat(parts)],
];

/**
 * @param {string} ptx
 * @returns {string[]} one line for each kind of offending instruction
 */
export function findFaults(ptx) {
  const matches = ptx.matchAll(/(?:^|[{;])\s*(?:@!?%?\w+\s+)?([a-z]\w*(?:\.[\w:]+)+)\s/gm);
  const opcodes = new Set(Array.from(matches, (match) => match[1]));
  return [...opcodes].flatMap((opcode) =>
    rules.filter(([, breaks]) => breaks(opcode.split('.'))).map(([rule]) => `${opcode} ${rule}`),
  );
}

/**
 * Checks the PTX inside the built library, from which all of its machine code was assembled.
 * @param {string} library
 * @param {number} sourceCount how many .cu files went into it
 */
export function checkLibrary(library, sourceCount) {
  const modules = readFileSync(library, 'latin1').match(/\.version \d+\.\d+\s+\.target [^\0]+/g);
  if (modules?.length !== sourceCount) {
    throw new Error(`${library} holds ${modules?.length ?? 0} PTX modules, not ${sourceCount}`);
  }
  const ptx = modules.join('\n');
  const faults = findFaults(ptx);
  if (faults.length > 0) throw new Error(`in the PTX of ${library}:\n${faults.join('\n')}`);
  console.error(`The PTX of ${ptx.match(/\.entry /g)?.length} kernels is exact.`);
}
