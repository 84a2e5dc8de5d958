// For Node, Bun and Deno. Usage: golden-server.mjs <entry point> <folder of manifest.json>
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import process from 'node:process';
import { fingerprintCases } from './pages/golden.mjs';

const [entry, folder] = process.argv.slice(2);
const isonnx = await import(`../../../dist/${entry}.mjs`);
console.log(JSON.stringify(await fingerprintCases(isonnx, (name) => readFile(join(folder, name)))));
