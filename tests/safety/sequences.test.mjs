import { execFileSync } from 'node:child_process';

test.each(['native', 'wasm'])('calls in any order end in a result or an error on %s', (target) => {
  const args = ['--expose-gc', 'tests/safety/sequences.mjs', target, '100'];
  const outcomes = JSON.parse(execFileSync(process.execPath, args, { timeout: 200_000 }));
  for (const outcome of ['result', 'ABORTED', 'INVALID_ARGUMENT', 'INVALID_INPUT']) {
    expect(outcomes[outcome]).toBeGreaterThan(10);
  }
  if (target === 'native') expect(outcomes['addon result']).toBeGreaterThan(100);
});
