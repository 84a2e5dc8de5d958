// The page is opened as a file, with the network off. SCREENSHOTS names a folder for pictures.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { root } from '../../../tools/lib/cache.mjs';
import { DIGITS, SAMPLE, toolsIn } from '../cli/support.mjs';
import { EXTERNAL, scratchFolder, writeModels } from '../fixtures.mjs';
import { useBrowser } from './browser.mjs';

const folder = scratchFolder();
const { isonnx, json, python } = toolsIn(folder);
const models = writeModels(
  {
    external: EXTERNAL,
    unknown: '(float[2] x) => (float[2] y) { y = made.up.Frob (x) }',
    evil: '(float[n] x) => (float[n] y) { y = Sqrt (x) }',
  },
  folder,
);
const MARKUP = '<img src=x onerror="window.owned = true">';
const { visit, browserTest } = useBrowser('chromium');

const textOf = (page, id) => page.$eval(id, (node) => node.innerText);
const waitFor = (page, id, text) => page.waitForSelector(`${id} ::-p-text(${text})`);
const choose = async (page, id, ...paths) => (await page.$(id)).uploadFile(...paths);

async function screenshot(page, name) {
  const { SCREENSHOTS } = process.env;
  if (SCREENSHOTS)
    await page.screenshot({ path: join(SCREENSHOTS, `${name}.png`), fullPage: true });
}

function withPage(action) {
  return visit('about:blank', async (page) => {
    await page.setOfflineMode(true);
    await page.goto(pathToFileURL(join(root, 'examples/playground/index.html')).href);
    await waitFor(page, '#status', 'Ran on');
    await action(page);
  });
}

async function tabTo(page, label) {
  const focused = () =>
    page.evaluate('document.activeElement.id || document.activeElement.textContent');
  for (let presses = 0; (await focused()) !== label; presses++) {
    expect(presses).toBeLessThan(30);
    await page.keyboard.press('Tab');
  }
}

browserTest('it starts with the embedded model, and fits a phone', () =>
  withPage(async (page) => {
    expect(await textOf(page, '#outputs')).toMatch(/largest [\d.]+ at index 2/);
    expect(await textOf(page, '#fingerprint')).toBe(json('run', DIGITS, '-i', SAMPLE).fingerprint);
    expect(await textOf(page, '#chart')).toMatch(/Softmax.*\s+[\d.]+ µs/);
    await page.setViewport({ width: 1100, height: 800 });
    await screenshot(page, 'wide');
    await page.setViewport({ width: 320, height: 640 });
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(320);
    await screenshot(page, 'phone');
  }),
);

browserTest(
  'by keyboard, it runs random inputs and saves a receipt that the command verifies',
  () =>
    withPage(async (page) => {
      const client = await page.createCDPSession();
      await client.send('Page.setDownloadBehavior', { behavior: 'allow', downloadPath: folder });
      await tabTo(page, 'Use random values');
      await page.keyboard.press('Space');
      await page.keyboard.press('Tab');
      await page.keyboard.type('2x8x8');
      await tabTo(page, 'seed');
      await page.keyboard.type('5\n');
      await waitFor(
        page,
        '#fingerprint',
        json('run', DIGITS, '--shape', 'image=2x8x8', '--seed', '5').fingerprint,
      );
      await tabTo(page, 'save-receipt');
      await page.keyboard.press('Enter');
      while (!existsSync(join(folder, 'receipt.json'))) await setTimeout(50);
      expect(isonnx('verify', DIGITS, '--receipt', 'receipt.json').status).toBe(0);
    }),
);

browserTest("it checks the command's receipts", () =>
  withPage(async (page) => {
    isonnx('run', DIGITS, '-i', SAMPLE, '--receipt', 'sample.json');
    await choose(page, '#receipt-file', join(folder, 'sample.json'));
    await waitFor(page, '#verdict', 'sample.json holds');

    const receipt = JSON.parse(readFileSync(join(root, 'tests/golden/receipt-1.json')));
    receipt.outputs.probabilities.sha256 = MARKUP;
    writeFileSync(join(folder, 'forged.json'), JSON.stringify(receipt));
    await choose(page, '#receipt-file', join(folder, 'forged.json'));
    await waitFor(page, '#verdict', 'forged.json does not hold');
    expect(await textOf(page, '#verdict')).toContain("output 'probabilities' differs");
    expect(await page.$('img')).toBeNull();
  }),
);

browserTest("a dropped model's names stay text", () =>
  withPage(async (page) => {
    python(`
model = onnx.load('evil.onnx')
node = model.graph.node[0]
node.name = node.input[0] = model.graph.input[0].name = '${MARKUP}'
node.output[0] = model.graph.output[0].name = '<script>owned = true</script>'
onnx.save(model, 'evil.onnx')`);
    await page.evaluate(`{
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([Uint8Array.of(${[...readFileSync(models.evil)]})], '<b>.onnx'));
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
    }`);
    await waitFor(page, '#chart', 'Sqrt');
    for (const id of ['#inputs', '#chart']) expect(await textOf(page, id)).toContain(MARKUP);
    expect(
      await page.evaluate("[window.owned, document.querySelector('main :is(img, b, script)')]"),
    ).toEqual([null, null]);
    await page.setViewport({ width: 320, height: 640 });
    await page.emulateMediaFeatures([{ name: 'prefers-color-scheme', value: 'dark' }]);
    await screenshot(page, 'markup');
  }),
);

browserTest('it explains a model that cannot run, and takes external data', () =>
  withPage(async (page) => {
    await choose(page, '#model-file', models.unknown);
    await waitFor(page, '#status', 'Frob');
    await choose(page, '#model-file', models.external);
    await waitFor(page, '#status', 'Choose both files');
    writeFileSync(join(folder, 'weights.bin'), new Float32Array([0, 10, 20]));
    await choose(page, '#model-file', join(folder, 'weights.bin'), models.external);
    await waitFor(page, '#fingerprint', json('run', models.external).fingerprint);
    expect(await textOf(page, '#status')).toContain('Ran on');
  }),
);
