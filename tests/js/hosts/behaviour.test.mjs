import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';
import { COUNT, DOUBLE, EXTERNAL, scratchFolder, writeModels } from '../fixtures.mjs';
import { ISOLATED, serve, useBrowser } from './browser.mjs';
import { HOSTS } from './project.mjs';

const folder = scratchFolder();
writeModels({ twice: DOUBLE, count: COUNT, external: EXTERNAL }, folder);
const folders = { '/dist/': join(root, 'dist'), '/data/': folder, '/': join(HOSTS, 'pages') };
const scenario = (name) => `import('/behaviour.mjs').then((page) => page.${name}())`;

describe.each(['chromium', 'firefox'])('%s', (name) => {
  const { evaluate, visit, browserTest } = useBrowser(name);

  describe.each([true, false])('isolated: %p', (threads) => {
    const headers = threads ? ISOLATED : {};

    browserTest.each([
      ['abortEndlessRun', ['ABORTED', 3]],
      ['shortRunsStayOnThePage', 4],
      ['externalData', [[11, 22], 'IO_ERROR']],
      ['inWorker', { result: 42, threads }],
      ['inServiceWorker', { result: 42, threads: false }],
    ])('%s', async (name, expected) => {
      expect(await evaluate(folders, headers, scenario(name))).toEqual(expected);
    });

    browserTest('a policy that forbids eval and blob workers still lets models run', async () => {
      const policy = { 'Content-Security-Policy': "default-src 'self' 'wasm-unsafe-eval'" };
      const { result } = await evaluate(folders, { ...headers, ...policy }, scenario('double'));
      expect(result).toBe(42);
    });

    browserTest('nothing is fetched but the bundle and the model', async () => {
      const site = await serve(folders, headers);
      await visit(site.url, (page) => page.evaluate(scenario('double'))).finally(site.close);
      const requests = site.requests.filter((path) => path !== '/favicon.ico');
      expect(requests).toEqual(['/', '/behaviour.mjs', '/dist/web.mjs', '/data/twice.onnx']);
    });
  });
});
