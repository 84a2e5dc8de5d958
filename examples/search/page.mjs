// Embeds the query in the browser, and ranks the sentences that the server has embedded.
import { fingerprint } from 'isonnx';
import { dot, loadEmbedder } from './embed.mjs';

const [status, query, results] = document.querySelectorAll('p, input, ol');
const fetchJson = async (/** @type {string} */ url) => (await fetch(url)).json();

const index = await fetchJson('/index.json');
const embed = await loadEmbedder('/model.onnx', await fetchJson('/tokenizer.json'), {
  onProgress: ({ loaded, total }) => {
    status.textContent = `Loading the model: ${Math.round((100 * loaded) / total)}%`;
  },
});

let equal = 0;
for (const entry of index) {
  if ((await fingerprint({ embedding: await embed(entry.text) })) === entry.fingerprint) equal++;
}
status.textContent = `${equal} of ${index.length} embeddings have the same bits here as on the server.`;

query.disabled = false;
query.oninput = async () => {
  const { data } = await embed(query.value);
  const ranked = index.map(({ text, vector }) => ({ text, score: dot(data, vector) }));
  const items = ranked
    .sort((left, right) => right.score - left.score)
    .map(({ text, score }) => {
      const item = document.createElement('li');
      item.textContent = `${text} (${score.toFixed(3)})`;
      return item;
    });
  results.replaceChildren(...items);
};
