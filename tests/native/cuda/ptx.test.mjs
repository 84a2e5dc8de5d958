import { findFaults } from './ptx.mjs';

test.each([
  ['\tex2.approx.f32 %f1, %f2;', 'is approximate'],
  ['\tdiv.full.f32 %f1, %f2, %f3;', 'is approximate'],
  ['\t@!%p1 add.rn.ftz.f32 %f1, %f2, %f3;', 'flushes subnormals'],
  ['\tmul.f32 \t%f1, %f2, %f3;', 'does not round'],
  ['{ mov.b32 %r1, 0; add.f64 %fd1, %fd2, %fd3; }', 'does not round'],
  ['\tfma.rz.f32 %f1, %f2, %f3, %f4;', 'does not round'],
  ['\tatom.global.add.f32 %f1, [%rd1], %f2;', 'no fixed order'],
  ['\tmma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%f1}, {%r1};', 'tensor cores'],
])('the PTX check refuses %j', (line, rule) => {
  expect(findFaults(`\tld.param.u64 %rd1, [a];\n${line}\n`)).toContainEqual(
    expect.stringContaining(rule),
  );
});

test('the PTX check accepts rounded and integer arithmetic', () => {
  const lines = ['fma.rn.f32', 'div.rn.f64', 'mul.wide.s32', 'add.s64', 'cvt.rzi.s32.f32'];
  expect(findFaults(lines.map((opcode) => `\t${opcode} %a, %b;\n`).join(''))).toEqual([]);
});
