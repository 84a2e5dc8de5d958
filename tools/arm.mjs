// `npm run test:arm`: all that can run on AArch64 under QEMU. `npm test` runs a part of it.
import { join } from 'node:path';
import { root } from './lib/cache.mjs';
import { build } from './lib/cmake.mjs';
import { ensureHost } from './lib/hosts.mjs';
import { Omissions } from './lib/omissions.mjs';
import { makePackage } from './lib/package.mjs';
import { main, run, runSteps } from './lib/process.mjs';

await main(async () => {
  await makePackage();
  run(join(root, 'tests/data/prepare.sh'), []);
  // They need packages that may only just have been installed.
  const { checkMachines } = await import('../tests/machines/check.mjs');
  const { emulatorOf, hostsOf } = await import('../tests/machines/emulate.mjs');
  const { NEW_ARM, OLD_ARM, allCases, machines } = await import('../tests/machines/machines.mjs');
  const arm = machines.filter(({ isArm }) => isArm);
  for (const host of arm.flatMap(hostsOf)) await ensureHost(host);

  const kernelTests = [
    [OLD_ARM, 'test_cpu'],
    [NEW_ARM, 'test_cpu'],
    [OLD_ARM, 'test_ops'],
    [OLD_ARM, 'test_math'],
  ].map(([cpu, program]) => {
    const [emulator, ...options] = emulatorOf({ cpu, isArm: true });
    async function step() {
      const path = join(await build('arm64', [program]), program);
      run(emulator, [...options, path, '--gtest_brief=1'], { cwd: root });
    }
    return [`${program} on ${cpu}`, step];
  });
  await runSteps({
    ...Object.fromEntries(kernelTests),
    machines: () => checkMachines(arm, allCases, new Omissions()),
  });
});
