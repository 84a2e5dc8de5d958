import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';
import { scratchFolder } from '../fixtures.mjs';
import { expectError, targets } from './support.mjs';

const model = join(root, 'examples/digits/model.onnx');
const scratch = scratchFolder();
let folder;
let file;
beforeEach(() => {
  folder = fs.mkdtempSync(join(scratch, 'case-'));
  file = join(folder, 'saved.onnx');
});

describe.each(targets)('%s', (target, { InferenceSession, optimizeModel }) => {
  const save = (path) => InferenceSession.create(model, { optimizedModelFilePath: path });
  const expectSaved = async (path) =>
    expect(fs.readFileSync(path).equals(await optimizeModel(model))).toBe(true);

  test.each([0o600, 0o640, 0o666])('a file keeps the mode %d, and its owner', async (mode) => {
    fs.writeFileSync(file, 'old');
    fs.chmodSync(file, mode);
    if (process.getuid() === 0) fs.chownSync(file, 1234, 5678);
    const before = fs.statSync(file);
    await save(file);
    expect(fs.statSync(file)).toMatchObject({
      mode: before.mode,
      uid: before.uid,
      gid: before.gid,
    });
    await expectSaved(file);
  });

  test('links stay, whether or not their file exists yet', async () => {
    fs.mkdirSync(join(folder, 'a/b'), { recursive: true });
    fs.symlinkSync('a/b', join(folder, 'shortcut'));
    fs.symlinkSync('shortcut/../real.onnx', file);
    for (const old of [undefined, 'old']) {
      if (old) fs.writeFileSync(file, old);
      await save(file);
      expect(fs.lstatSync(file).isSymbolicLink()).toBe(true);
      await expectSaved(join(folder, 'a/real.onnx'));
    }
  });

  test('a name may be as long as the system allows', async () => {
    await save(join(folder, 'n'.repeat(255)));
    await expectSaved(join(folder, 'n'.repeat(255)));
  });

  test('a path that cannot be a file is refused, and nothing is left', async () => {
    fs.mkdirSync(join(folder, 'folder'));
    fs.symlinkSync('loop', join(folder, 'loop'));
    for (const name of ['folder', 'folder/', 'new/', 'loop', 'absent/saved.onnx']) {
      await expectError(save(`${folder}/${name}`), 'IO_ERROR', name);
    }
    await expectError(save(7), 'INVALID_ARGUMENT', 'optimizedModelFilePath');
    expect(fs.readdirSync(folder, { recursive: true })).toEqual(['folder', 'loop']);
  });

  test.each([
    ['there is no room', 'ulimit -f 1', ''],
    ['the program exits', ':', 'process.exit(1)'],
    ['the program throws', ':', 'throw new Error()'],
    ['the program is interrupted', ':', "process.kill(process.pid, 'SIGINT')"],
  ])('if %s during a save, only the old file is left', (_, setup, interruption) => {
    fs.writeFileSync(file, 'old');
    const script = `const [, model, path, folder] = process.argv;
      // A disk that never finishes.
      if (${interruption !== ''}) require('fs/promises').rename = () => new Promise(() => setTimeout(() => {
        setInterval(() => {}, 1000);
        console.log(require('fs').readdirSync(folder).length);
        ${interruption};
      }));
      require('isonnx/${target}').InferenceSession.create(model, { optimizedModelFilePath: path })
        .catch((error) => console.log(error.code));`;
    const command = [process.execPath, '-e', script, model, file, folder];
    const { stdout } = spawnSync('sh', ['-c', `${setup}; exec "$@"`, 'sh', ...command], {
      cwd: root,
    });
    expect(`${stdout}`.trim()).toBe(interruption ? '2' : 'IO_ERROR');
    expect(fs.readdirSync(folder)).toEqual(['saved.onnx']);
    expect(fs.readFileSync(file, 'utf8')).toBe('old');
  });
});
