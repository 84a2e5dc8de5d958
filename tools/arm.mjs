// `npm run test:arm`: cross-compiles for AArch64, and runs the kernel tests and the golden
// fingerprints under QEMU. It needs Debian's g++-aarch64-linux-gnu and qemu-user.
import { join } from 'node:path';
import { root } from './lib/cache.mjs';
import { build } from './lib/cmake.mjs';
import { main, run, runSteps } from './lib/process.mjs';

// The first has only the instructions of ARMv8.0, and the second has I8MM too.
const [oldest, newest] = ['cortex-a72', 'max,sve=off,pauth=off'];

const checks = [
  [oldest, 'test_dot', '*'],
  [newest, 'test_dot', '*'],
  [oldest, 'test_lanes', '*'],
  [oldest, 'test_math', '*'],
  [oldest, 'test_models', 'backend.*:reported.*:related.*:differential.*'],
  [newest, 'test_models', 'real.*'],
];

await main(async () => {
  const folder = await build('arm64', [...new Set(checks.map(([, program]) => program))]);
  run(join(root, 'tests/data/prepare.sh'), []);
  const steps = checks.map(([cpu, program, filter]) => {
    const emulator = ['-cpu', cpu, '-L', '/usr/aarch64-linux-gnu'];
    const test = [join(folder, program), '--gtest_brief=1', `--gtest_filter=${filter}`];
    const step = () => run('qemu-aarch64', [...emulator, ...test], { cwd: root });
    return [`${program} ${filter} on ${cpu}`, step];
  });
  await runSteps(Object.fromEntries(steps));
});
