// Packages that were written for ONNX Runtime run on isonnx through npm's overrides.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';
import { scratchFolder } from '../fixtures.mjs';
import { serve, useBrowser } from './browser.mjs';
import { HOSTS, execute, install, miniLmFolder, pack } from './project.mjs';

const project = scratchFolder();
const inputs = join(root, 'tests/data/inputs');
const folders = { '/inputs/': inputs, '/': project };
const { evaluate, visit, browserTest } = useBrowser('chromium');

beforeAll(() => {
  const isonnx = `file:${pack(project)}`;
  install(project, {
    dependencies: {
      '@gutenye/ocr-node': '1.4.8',
      '@huggingface/transformers': '4.3.2',
      '@ricky0123/vad-web': '0.0.31',
    },
    overrides: { 'onnxruntime-node': isonnx, 'onnxruntime-web': isonnx },
  });
  cpSync(join(HOSTS, 'apps'), project, { recursive: true });
  symlinkSync(miniLmFolder(), join(project, 'minilm'));
  const args = ['embed.mjs', 'find-speech.mjs', '--bundle', '--format=esm', '--outdir=dist'];
  execute(join(root, 'node_modules/.bin/esbuild'), args, project);
}, 600000);

function evaluateInNode(expression) {
  const script = `console.log(JSON.stringify(await ${expression}))`;
  return JSON.parse(execute(process.execPath, ['--input-type=module', '-e', script], project));
}

test('the overrides leave no ONNX Runtime installed', () => {
  const { packages } = JSON.parse(readFileSync(join(project, 'package-lock.json')));
  const runtimes = Object.keys(packages).filter((path) => /onnxruntime-(node|web)$/.test(path));
  expect(new Set(runtimes.map((path) => packages[path].name))).toEqual(new Set(['isonnx']));
});

browserTest('transformers.js gives the same embeddings in Node and in Chromium', async () => {
  const texts = JSON.stringify(['A cat naps.', 'A kitten is sleeping.', 'Interest rates rose.']);
  const call = (script, models) =>
    `import('${script}').then(({ embed }) => embed('${models}', ${texts}))`;
  const vectors = evaluateInNode(call('./embed.mjs', './'));
  const similarity = (row) =>
    vectors[0].reduce((sum, value, i) => sum + value * vectors[row][i], 0);
  expect(vectors[0]).toHaveLength(384);
  expect(similarity(1)).toBeGreaterThan(0.5);
  expect(similarity(2)).toBeLessThan(0.2);

  const site = await serve(folders);
  const elsewhere = [];
  const inPage = await visit(site.url, (page) => {
    page.on(
      'request',
      (request) => request.url().includes(site.url) || elsewhere.push(request.url()),
    );
    return page.evaluate(call('/dist/embed.js', '/'));
  }).finally(site.close);
  expect(inPage).toEqual(vectors);
  expect(elsewhere).toEqual([]);
});

test('ocr-node reads an image', () => {
  const image = JSON.stringify(join(inputs, 'line.png'));
  const ocr = "(await (await import('@gutenye/ocr-node')).default.create())";
  const lines = evaluateInNode(`${ocr}.detect(${image})`);
  expect(lines.map(({ text }) => text).join(' ')).toBe('Same bits everywhere');
});

browserTest('vad-web finds the speech between two silences', async () => {
  const model = '/node_modules/@ricky0123/vad-web/dist/silero_vad_legacy.onnx';
  const script = `import('/dist/find-speech.js').then((m) => m.findSpeech('${model}', '/inputs/speech.wav'))`;
  const { speech } = await evaluate(folders, {}, script);
  expect(speech).toHaveLength(1);
  expect(speech[0].start).toBeGreaterThan(100);
  expect(speech[0].end - speech[0].start).toBeGreaterThan(1000);
});

browserTest(
  "the search example's page has the server's embeddings, and finds by meaning",
  async () => {
    const args = [join(root, 'examples/search/server.mjs'), join(project, 'minilm'), '0'];
    const server = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
    const [url] = await once(server.stdout, 'data');
    await visit(String(url), async (page) => {
      const textOf = (selector) => page.$eval(selector, (element) => element.textContent);
      await page.waitForSelector('input:enabled');
      expect(await textOf('p')).toMatch(/^5 of 5 embeddings have the same bits/);
      await page.focus('input');
      await page.keyboard.sendCharacter('How do I bake bread?');
      await page.waitForSelector('li');
      expect(await textOf('li')).toContain('Knead the dough');
    }).finally(() => server.kill());
  },
);
