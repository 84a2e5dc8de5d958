// Usage, beside manifest.json: in-node.mjs <entry point>
import { readFileSync } from 'node:fs';
import { fingerprintCases } from '../js/hosts/pages/golden.mjs';
import { watchMemory, withTracing } from './trace.mjs';

const watched = JSON.parse(readFileSync('watched.json', 'utf8'));
const reached = watchMemory(watched);
const { compile } = WebAssembly;
WebAssembly.compile = (binary) => compile(withTracing(binary, watched));

const isonnx = await import(`../../dist/${process.argv[2]}.mjs`);
const result = await fingerprintCases(isonnx, (name) => readFileSync(name));
console.log(JSON.stringify({ ...result, reached: reached() }));
