import { execFileSync } from 'node:child_process';

test.each(['native', 'wasm'])('damaged models end in a result or an error on %s', (target) => {
  const args = ['tests/safety/damage.mjs', target, '500'];
  const outcomes = JSON.parse(execFileSync(process.execPath, args, { timeout: 110_000 }));
  expect(outcomes.result).toBeGreaterThan(10);
  expect(outcomes.INVALID_MODEL).toBeGreaterThan(100);
});
