// Runs the manual's JavaScript and commands in a project that has installed the package.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';
import { scratchFolder } from '../fixtures.mjs';
import { blocksIn } from './manual.mjs';
import { DIGITS, execute, install, pack } from './project.mjs';

const project = scratchFolder();

beforeAll(() => {
  install(project, { dependencies: { isonnx: `file:${pack(project)}` } });
  cpSync(DIGITS, join(project, 'examples/digits'), { recursive: true });
});

test.each(blocksIn('js'))('the JavaScript of %s runs (%#)', (_, code) => {
  const printed = execute(process.execPath, ['--input-type=module', '-e', code], project);
  const promised = [...code.matchAll(/console\.log.*\/\/ (.+)/g)].map(
    ([, text]) => text.split('…')[0],
  );
  expect(printed).not.toBe('');
  for (const text of promised) expect(printed).toContain(text);
});

// Each line after a command is part of its output, up to an ellipsis.
test.each(blocksIn('console'))('the commands of %s print what it shows (%#)', (_, transcript) => {
  for (const step of transcript.split(/^\$ /m).slice(1)) {
    const [command, ...lines] = step.trimEnd().split('\n');
    const printed = execute('sh', ['-c', command], project);
    for (const line of lines) expect(printed).toContain(line.split('…')[0].trim());
  }
});

test('the example of an operator is the source of one', () => {
  const [, code] = blocksIn('cpp').find(([page]) => page === 'docs/architecture.md');
  const source = readFileSync(join(root, 'core/ops/shape/reshape.cpp'), 'utf8');
  for (const part of code.split(/\n\n| *\/\/ \.\.\.\n/)) expect(source).toContain(part);
});
