// Usage: node tools/letter-case-table.mjs > core/ops/text/letter_case_table.inc
// Prints Unicode's one-to-one case mappings, as this version of Node knows them.

const LAST_CODE_POINT = 0x10ffff;
const RANGES_PER_LINE = 3;

/**
 * @param {(text: string) => string} change
 * @returns {{first: number, last: number, step: number, shift: number}[]}
 */
function rangesOf(change) {
  const ranges = [];
  for (let code = 0; code <= LAST_CODE_POINT; code++) {
    const changed = [...change(String.fromCodePoint(code))];
    const shift = (changed[0].codePointAt(0) ?? code) - code;
    if (changed.length > 1 || shift === 0) continue;
    const open = ranges.at(-1);
    const gap = open ? code - open.last : 0;
    if (open?.shift === shift && (open.first === open.last ? gap <= 2 : gap === open.step)) {
      open.last = code;
      open.step = gap;
    } else {
      ranges.push({ first: code, last: code, step: 1, shift });
    }
  }
  return ranges;
}

/**
 * @param {string} name
 * @param {(text: string) => string} change
 */
function printTable(name, change) {
  const items = rangesOf(change).map(
    ({ first, last, step, shift }) =>
      `{0x${first.toString(16)}, 0x${last.toString(16)}, ${step}, ${shift}},`,
  );
  console.log(`constexpr CaseRange ${name}[] = {`);
  for (let i = 0; i < items.length; i += RANGES_PER_LINE) {
    console.log(`    ${items.slice(i, i + RANGES_PER_LINE).join(' ')}`);
  }
  console.log('};');
}

console.log(`// Made by tools/letter-case-table.mjs, from Unicode ${process.versions.unicode}.`);
// JavaScript gives İ a combining dot, which the one-to-one mapping leaves out.
printTable('kToLower', (text) => (text === 'İ' ? 'i' : text.toLowerCase()));
printTable('kToUpper', (text) => text.toUpperCase());
