// transformers.js generates text on isonnx, through npm's overrides.
import { cpSync, mkdirSync, readdirSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../../js/fixtures.mjs';
import { HOSTS, execute, install, pack, snapshotOf } from '../../js/hosts/project.mjs';
import { casePath } from '../../support/cases.mjs';

const PROMPT =
  'Rome is the capital of Italy, Berlin is the capital of Germany, and Paris is the capital of';
const TOKENS = 200;
const project = scratchFolder();

beforeAll(() => {
  const isonnx = `file:${pack(project)}`;
  install(project, {
    dependencies: { '@huggingface/transformers': '4.3.2' },
    overrides: { 'onnxruntime-node': isonnx, 'onnxruntime-web': isonnx },
  });
  cpSync(join(HOSTS, 'apps/generate.mjs'), join(project, 'generate.mjs'));
  const source = snapshotOf('HuggingFaceTB/SmolLM2-135M-Instruct');
  mkdirSync(join(project, 'decoder/onnx'), { recursive: true });
  for (const file of readdirSync(source).filter((name) => name.endsWith('.json'))) {
    symlinkSync(join(source, file), join(project, 'decoder', file));
  }
  symlinkSync(casePath('large/smollm2/model.onnx'), join(project, 'decoder/onnx/model.onnx'));
  symlinkSync(casePath('large/smollm2-q4/model.onnx'), join(project, 'decoder/onnx/model_q4.onnx'));
});

test.each(['fp32', 'q4'])(`%s gives the same ${TOKENS} tokens on both targets`, (dtype) => {
  const generate = () =>
    JSON.parse(execute(process.execPath, ['generate.mjs', dtype, PROMPT, String(TOKENS)], project));
  const native = generate();
  expect(native.target).toBe('native');
  expect(native.text).toContain(`${PROMPT} France`);
  expect(native.tokens).toHaveLength(TOKENS);

  // Without its addon, the package takes WebAssembly.
  const addon = join(project, 'node_modules/onnxruntime-node/dist/isonnx-linux-x64.node');
  renameSync(addon, `${addon}.away`);
  try {
    expect(generate()).toEqual({ ...native, target: 'wasm' });
  } finally {
    renameSync(`${addon}.away`, addon);
  }
});
