// A contest in a Chromium of its own, on a page that is cross-origin isolated.
import { basename, dirname, join } from 'node:path';
import { root } from '../../tools/lib/cache.mjs';
import { ISOLATED, launch, serve } from '../js/hosts/browser.mjs';
import { decodeAll, encodeAll } from './base64.mjs';

const BUNDLES = {
  'isonnx/wasm': '/dist/web.mjs',
  'onnxruntime-web': '/tests/bench/peers/node_modules/onnxruntime-web/dist/ort.wasm.min.mjs',
};

/** Runs in the page. Tensors travel as base64. */
async function setUpPage(bundle, side) {
  const { contest } = await import('/tests/bench/contest.mjs');
  const current = contest(await import(bundle), side, () => performance.now());
  const each = (object, change) =>
    Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));
  globalThis.contest = {
    ...current,
    load: async (url) => current.load(await (await fetch(url)).bytes()),
    async feed(inputs) {
      const tensors = each(inputs, (input) => ({
        ...input,
        data: new globalThis[input.array](Uint8Array.fromBase64(input.text).buffer),
      }));
      return each(await current.feed(tensors), ({ type, dims, data }) => {
        const text = new Uint8Array(data.buffer, data.byteOffset, data.byteLength).toBase64();
        return { type, dims, array: data.constructor.name, text };
      });
    },
  };
}

export async function startPageContender(side) {
  const folders = { '/model/': root, '/': root };
  const site = await serve(folders, ISOLATED);
  const browser = await launch('chromium');
  const page = await browser.newPage();
  await page.goto(site.url);
  await page.evaluate(setUpPage, BUNDLES[side.runtime], side);
  const call = (method, argument) =>
    page.evaluate((name, value) => globalThis.contest[name](value), method, argument);
  return {
    load(path) {
      folders['/model/'] = dirname(path);
      return call('load', join('/model', basename(path)));
    },
    feed: async (inputs) => decodeAll(await call('feed', encodeAll(inputs))),
    time: (duration) => call('time', duration),
    profile: (runs) => call('profile', runs),
    peakMemory: async () => NaN,
    end: () => browser.close().finally(site.close),
  };
}
