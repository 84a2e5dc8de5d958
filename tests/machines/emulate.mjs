// Runs jobs on one machine of machines.mjs, under QEMU.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root } from '../../tools/lib/cache.mjs';
import { tool } from '../../tools/lib/environments.mjs';
import { arm64Root, findHost } from '../../tools/lib/hosts.mjs';
import { writeManifest } from '../support/manifest.mjs';
import { addressesInLog, moduleKernels, programKernels } from './kernel-functions.mjs';

const HERE = join(root, 'tests/machines');

export const buildOf = ({ isArm }) => (isArm ? 'arm64' : 'native');

/** Node's package also brings the C library that AArch64 programs need. */
export function hostsOf({ isArm, runner }) {
  if (!isArm) return ['qemu-x86_64-static'];
  return ['qemu-aarch64-static', runner === 'jsc' ? 'arm64-jsc' : 'arm64-node'];
}

/** The program and the first arguments that start another on this machine. */
export function emulatorOf(machine) {
  const libraries = machine.isArm ? ['-L', arm64Root] : [];
  return [findHost(hostsOf(machine)[0]), '-cpu', machine.cpu, ...libraries];
}

async function runIn(folder, machine, args) {
  const [emulator, ...options] = emulatorOf(machine);
  const settings = { cwd: folder, maxBuffer: 2 ** 26, timeout: 30 * 60 * 1000 };
  try {
    const { stdout } = await promisify(execFile)(emulator, [...options, ...args], settings);
    return JSON.parse(stdout);
  } catch (cause) {
    const output = `${cause.stdout ?? cause}${cause.stderr ?? ''}`.replace(
      /.*TCG doesn't.*\n/g,
      '',
    );
    throw new Error(`it ended with ${cause.signal ?? cause.code}: ${output}`, { cause });
  }
}

async function runProgram(folder, machine) {
  const program = join(root, 'build', buildOf(machine), 'isonnx_fingerprints');
  const log = join(folder, 'blocks.log');
  const result = await runIn(folder, machine, ['-d', 'in_asm', '-D', log, program]);
  return { ...result, functions: programKernels(program), reached: addressesInLog(program, log) };
}

function scriptCommand(folder, { runner, isArm, entry }) {
  if (runner === 'node') {
    return [isArm ? findHost('arm64-node') : tool('node'), join(HERE, 'in-node.mjs'), entry];
  }
  symlinkSync(join(root, 'dist/isonnx-portable.wasm'), join(folder, 'module.wasm'));
  return [findHost('arm64-jsc'), '-m', join(HERE, 'in-jsc.mjs')];
}

async function runScript(folder, machine) {
  const functions = machine.entry === 'native' ? [] : moduleKernels();
  writeFileSync(join(folder, 'watched.json'), JSON.stringify(functions.map(({ id }) => id)));
  return { ...(await runIn(folder, machine, scriptCommand(folder, machine))), functions };
}

/** Gives the fingerprints, the instruction sets, the kernel `functions` and the ids `reached`. */
export async function emulate(machine, jobs) {
  const folder = mkdtempSync(join(tmpdir(), 'isonnx-'));
  try {
    writeManifest(folder, jobs);
    return await (machine.runner === 'cpp' ? runProgram : runScript)(folder, machine);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
