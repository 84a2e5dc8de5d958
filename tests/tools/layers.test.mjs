import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { layerFaults } from '../../tools/lint/layers.mjs';
import { scratchFolder } from '../js/fixtures.mjs';

const scratch = scratchFolder();

function faultsOf(files) {
  const root = mkdtempSync(join(scratch, 'tree-'));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return layerFaults(root, Object.keys(files));
}

const including = (from, to) => ({ [`core/${from}`]: `#include "${to}"`, [`core/${to}`]: '' });
const importing = (name) => `import type { X } from '${name}.js';`;

test.each([
  [including('executor/a.h', 'optimizer/b.h'), 'a later layer'],
  [including('ops/a.h', 'cpu/b.h'), 'no provider'],
  [including('ops/a.h', 'base/threads.h'), 'no threads'],
  [including('model/a.h', 'ops/view.h'), 'only asks for definitions'],
  [{ 'core/ops/a.h': '#include "../model/b.h"', 'core/model/b.h': '' }, 'a later layer'],
  [{ 'core/graph/a.h': '#include <onnx/onnx_pb.h>' }, 'is for core/model/'],
  [{ 'core/session/a.cpp': '#include <unistd.h>' }, 'is for core/base/os/'],
  [{ 'core/session/a.cpp': '#ifdef __EMSCRIPTEN__' }, 'asks for the operating system'],
  [{ 'core/misc/a.h': '' }, 'in no layer'],
  [{ 'js/wire/a.ts': importing('../api/b') }, 'a later layer'],
  [{ 'js/engine/a.ts': importing('./b'), 'js/engine/b.ts': importing('./a') }, 'use each other'],
])('the lint refuses %j', (files, complaint) => {
  expect(faultsOf(files)).toEqual([expect.stringContaining(complaint)]);
});

test('the lint allows what points down', () => {
  const system = { 'core/base/os/a.cpp': '#include <unistd.h>\n#include <vector>' };
  expect(faultsOf({ ...including('model/a.h', 'ops/registry.h'), ...system })).toEqual([]);
});
