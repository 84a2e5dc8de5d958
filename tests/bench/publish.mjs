// Usage: node tests/bench/publish.mjs <peak of 128-bit vectors> <peak of the widest>
// Rewrites the table and the chart of docs/performance.md from the files in build/bench.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../tools/lib/cache.mjs';
import { geometricMean, ratioOf } from './report.mjs';

const TITLES = {
  'real/resnet50': 'ResNet-50',
  'large/vit': 'ViT-Base',
  'real/ocr-detector': 'OCR detector',
  'real/ocr-recognizer': 'OCR recognizer',
  'real/ocr-classifier': 'OCR classifier',
  'real/minilm': 'MiniLM',
  'real/minilm-q8': 'MiniLM q8',
  'large/whisper-encoder': 'Whisper-tiny encoder',
  'real/silero-vad': 'Silero VAD',
  'large/smollm2-genai-q4': 'SmolLM2-135M q4',
  'exports/trees-lightgbm': 'LightGBM trees',
};
const QDQ = ['qdq/resnet50-qdq', 'ResNet-50 QDQ'];
const INTEGER_MODELS = /q\d$/;

const [narrowPeak, widePeak] = process.argv.slice(2).map(Number);
if (!narrowPeak || !widePeak) throw new Error('give the two peaks that isonnx_peak prints');
const read = (name) => JSON.parse(readFileSync(join(root, `build/bench/${name}.json`)));
const [peer, qdq, avx2, threads, batches] = ['peer', 'qdq', 'avx2', 'threads', 'batches'].map(read);
for (const target of Object.keys(qdq)) peer[target].push(...qdq[target]);

const find = (results, name) => results.find((result) => result.name === name);
const speedOf = (results, name) =>
  geometricMean(find(results, name).runs.map(({ ms }) => ratioOf(ms)));
const ratio = (value, digits = 2) =>
  value === undefined ? '' : value.toFixed(value < 10 ? digits : 1);
const line = (cells) => `| ${cells.join(' | ')} |`;
const table = (headings, rows) =>
  [headings, headings.map(() => '---'), ...rows].map(line).join('\n');

function runRows([name, title]) {
  return find(peer.wasm, name).runs.map(({ input, operations }, index) => {
    const timesIn = (results) => find(results, name)?.runs[index].ms;
    const ratioIn = (results) => ratio(timesIn(results) && ratioOf(timesIn(results)));
    const cells = (results, peak) => {
      const [ms] = timesIn(results);
      const share =
        operations > 0 && !INTEGER_MODELS.test(name)
          ? `${Math.round(operations / ms / peak / 1e4)}%`
          : '';
      return [String(Number(ms.toPrecision(3))), share, ratioIn(results)];
    };
    const both = (results) =>
      timesIn(results.wasm) ? `${ratioIn(results.wasm)}, ${ratioIn(results.native)}` : '';
    return [
      index === 0 ? title : '',
      input,
      ...cells(peer.wasm, narrowPeak),
      ratioIn(peer.chromium),
      ...cells(peer.native, widePeak),
      ratioIn(avx2.native),
      both(threads),
      ratioIn(batches.native),
    ];
  });
}

const names = Object.keys(TITLES);
const meanOf = (results) =>
  `**${ratio(geometricMean(names.map((name) => speedOf(results, name))))}**`;
const runs = table(
  [
    'Model',
    'Input',
    'wasm, ms',
    'Of peak',
    '× web',
    'In Chromium',
    'Native, ms',
    'Of peak',
    '× node',
    'With AVX2',
    'Two threads',
    'Ten batches',
  ],
  [
    ...Object.entries(TITLES).flatMap(runRows),
    [
      '**Geometric mean**',
      '',
      '',
      '',
      meanOf(peer.wasm),
      meanOf(peer.chromium),
      '',
      '',
      meanOf(peer.native),
      meanOf(avx2.native),
      '',
      '',
    ],
    ...runRows(QDQ),
  ],
);

const loadFigures = (name) =>
  [peer.wasm, peer.native].flatMap((results) => {
    const { loadMs, peakMiB } = find(results, name);
    return [loadMs[0].toFixed(0), ratio(ratioOf(loadMs), 1), ratio(ratioOf(peakMiB), 1)];
  });
const loads = table(
  ['Model', 'wasm load, ms', '× web', 'Memory', 'Native load, ms', '× node', 'Memory'],
  Object.entries(TITLES).map(([name, title]) => [title, ...loadFigures(name)]),
);

/** Bars start at equal speed, on a scale of doublings, so a loss points left. */
function chart() {
  const models = [...Object.entries(TITLES), QDQ];
  const xOf = (speed) => Math.round(340 + 80 * Math.log2(speed));
  const height = 70 + 34 * models.length;
  const text = (x, y, content, anchor = 'start') =>
    `<text x="${x}" y="${y}" text-anchor="${anchor}">${content}</text>`;
  const series = [
    [peer.wasm, '#1d5bd0', 'WebAssembly, against onnxruntime-web'],
    [peer.native, '#d9822b', 'Native, against onnxruntime-node'],
  ];
  const parts = [0.25, 0.5, 1, 2, 4, 8, 16].flatMap((speed) => [
    `<path d="M${xOf(speed)} 36V${height - 26}" stroke="${speed === 1 ? '#333' : '#ddd'}"/>`,
    text(xOf(speed), height - 10, `${speed}×`, 'middle'),
  ]);
  series.forEach(([results, colour, label], side) => {
    parts.push(
      `<rect x="${160 + 290 * side}" y="10" width="12" height="12" fill="${colour}"/>`,
      text(178 + 290 * side, 20, label),
    );
    models.forEach(([name, title], row) => {
      const speed = speedOf(results, name);
      const [left, right] = [xOf(1), xOf(speed)].sort((a, b) => a - b);
      const y = 42 + 34 * row + 13 * side;
      parts.push(
        `<rect x="${left}" y="${y}" width="${right - left}" height="12" fill="${colour}"/>`,
        text(right + 4, y + 10, ratio(speed)),
      );
      if (side === 0) parts.push(text(10, y + 17, title));
    });
  });
  const open = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 ${height}" font-family="sans-serif" font-size="12">`;
  return [open, `<rect width="720" height="${height}" fill="#fff"/>`, ...parts, '</svg>\n'].join(
    '\n',
  );
}

const page = join(root, 'docs/performance.md');
const tables = [runs, loads];
writeFileSync(
  page,
  readFileSync(page, 'utf8').replace(/^\| Model \|.*\n(\|.*\n)*/gm, () => `${tables.shift()}\n`),
);
writeFileSync(join(root, 'docs/performance.svg'), chart());
