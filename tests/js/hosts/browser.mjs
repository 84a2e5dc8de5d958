// Serves folders on localhost, and runs scripts from them in browsers.
import { once } from 'node:events';
import { createReadStream, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { extname, join } from 'node:path';
import { ensureHost, findHost } from '../../../tools/lib/hosts.mjs';
import { testWith } from './project.mjs';

const TYPES = {
  '.wasm': 'application/wasm',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.html': 'text/html',
};

export const ISOLATED = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

const BROWSERS = {
  chromium: {
    browser: 'chrome',
    // The sandbox needs a helper that only root can install, and the pages are the tests' own.
    args: ['--disable-gpu', '--disable-quic', '--disable-component-update', '--no-sandbox'],
  },
  firefox: { browser: 'firefox' },
};

/** `folders` maps URL prefixes to folders, and the first that fits serves. "/" is an empty page. */
export async function serve(folders, headers = {}) {
  const requests = [];
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url, 'http://localhost');
    requests.push(pathname);
    if (pathname === '/') {
      return response
        .writeHead(200, { ...headers, 'Content-Type': 'text/html' })
        .end('<!doctype html>');
    }
    const prefix = Object.keys(folders).find((start) => pathname.startsWith(start));
    const path = prefix && join(folders[prefix], pathname.slice(prefix.length));
    const file = path && statSync(path, { throwIfNoEntry: false });
    if (!file?.isFile()) return response.writeHead(404).end();
    const type = TYPES[extname(path)] ?? 'application/octet-stream';
    response.writeHead(200, { ...headers, 'Content-Type': type, 'Content-Length': file.size });
    createReadStream(path).pipe(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}

/** Starts `chromium` or `firefox`. */
export async function launch(name) {
  const executablePath = await ensureHost(name);
  const puppeteer = createRequire(import.meta.url)('puppeteer-core');
  const patience = { timeout: 110000, protocolTimeout: 600000 };
  return puppeteer.launch({ ...BROWSERS[name], ...patience, executablePath });
}

/** Keeps a browser open for the enclosing block's tests, which `browserTest` declares. */
export function useBrowser(name) {
  let browser;
  beforeAll(async () => {
    if (findHost(name)) browser = await launch(name);
  });
  afterAll(() => browser?.close());

  async function visit(url, action) {
    const page = await browser.newPage();
    try {
      page.setDefaultTimeout(110000);
      await page.goto(url);
      return await action(page);
    } finally {
      await page.close();
    }
  }

  /** Serves a site, and gives what `expression` comes to on its empty page. */
  async function evaluate(folders, headers, expression) {
    const site = await serve(folders, headers);
    try {
      return await visit(site.url, (page) => page.evaluate(expression));
    } finally {
      site.close();
    }
  }
  return { visit, evaluate, browserTest: testWith(name) };
}
