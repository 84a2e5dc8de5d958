// Usage: node examples/search/server.mjs <folder of Xenova/all-MiniLM-L6-v2> [port]
// Embeds some sentences with the native addon, and serves a page that searches them.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fingerprint } from 'isonnx';
import { loadEmbedder } from './embed.mjs';

const [folder, port = '8080'] = process.argv.slice(2);
if (!folder) {
  console.error('usage: server.mjs <folder with onnx/model.onnx and tokenizer.json> [port]');
  process.exit(2);
}

const sentences = [
  'Knead the dough until it is smooth, then let it rise for an hour.',
  'The night train to Vienna leaves from platform nine.',
  'A leaking tap usually needs no more than a new washer.',
  'Jupiter has more mass than all the other planets together.',
  'Our cat sleeps on the radiator all winter.',
];

const [model, vocabulary] = [join(folder, 'onnx/model.onnx'), join(folder, 'tokenizer.json')];
const embed = await loadEmbedder(model, JSON.parse(readFileSync(vocabulary, 'utf8')));
const index = [];
for (const text of sentences) {
  const embedding = await embed(text);
  index.push({ text, vector: [...embedding.data], fingerprint: await fingerprint({ embedding }) });
}

const read = (/** @type {string} */ name) => readFileSync(fileURLToPath(import.meta.resolve(name)));
const routes = new Map([
  ['/', ['text/html', read('./index.html')]],
  ['/page.mjs', ['text/javascript', read('./page.mjs')]],
  ['/embed.mjs', ['text/javascript', read('./embed.mjs')]],
  ['/isonnx.mjs', ['text/javascript', read('../../dist/web.mjs')]],
  ['/tokenizers.mjs', ['text/javascript', read('@huggingface/tokenizers')]],
  ['/index.json', ['application/json', Buffer.from(JSON.stringify(index))]],
  ['/tokenizer.json', ['application/json', readFileSync(vocabulary)]],
  ['/model.onnx', ['application/octet-stream', readFileSync(model)]],
]);

const server = createServer((request, response) => {
  const [type, body] = routes.get(request.url) ?? [];
  if (!body) return void response.writeHead(404).end();
  response.writeHead(200, {
    'Content-Type': type,
    'Content-Length': body.length,
    // These two let the page use threads. Without them it gives the same bits on one.
    'Cross-Origin-Opener-Policy': 'same-origin',
    'Cross-Origin-Embedder-Policy': 'require-corp',
  });
  response.end(body);
});
server.listen(Number(port), '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${server.address().port}/`);
});
