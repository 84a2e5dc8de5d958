// The chart of docs/performance.md.
import { speedOf } from './report.mjs';
import { against, ratio, titleOf } from './tables.mjs';

const ROW = 30;

const xOf = (speed) => Math.round(340 + 80 * Math.log2(speed));
const text = (x, y, content, anchor = 'start') =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}">${content}</text>`;

/** Bars start at equal speed, on a scale of doublings, so a loss points left. */
export function chartOf({ native, wasm }) {
  const height = 70 + ROW * native.length;
  const series = [
    [wasm, '#1d5bd0', 'WebAssembly, against onnxruntime-web'],
    [against(native), '#d9822b', 'Native, against onnxruntime-node'],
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
    results.forEach((result, row) => {
      const speed = speedOf(result);
      const [left, right] = [xOf(1), xOf(speed || 1)].sort((a, b) => a - b);
      const y = 42 + ROW * row + 13 * side;
      parts.push(
        `<rect x="${left}" y="${y}" width="${right - left}" height="12" fill="${colour}"/>`,
        text(right + 4, y + 10, ratio(speed)),
      );
      if (side === 0) parts.push(text(10, y + 17, titleOf(result)));
    });
  });
  const open = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 ${height}" font-family="sans-serif" font-size="12">`;
  const background = `<rect width="720" height="${height}" fill="#fff"/>`;
  return [open, background, ...parts, '</svg>\n'].join('\n');
}
