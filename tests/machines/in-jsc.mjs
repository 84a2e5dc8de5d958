// For JavaScriptCore's shell, beside manifest.json and module.wasm.
/* global print, readFile */
import '../js/hosts/jsc-codecs.mjs';
import * as isonnx from '../../dist/web.mjs';
import { fingerprintCases } from '../js/hosts/pages/golden.mjs';
import { watchMemory, withTracing } from './trace.mjs';

const readBytes = (name) => readFile(name, 'binary');
const watched = JSON.parse(readFile('watched.json'));
const reached = watchMemory(watched);
isonnx.env.wasm.module = new WebAssembly.Module(withTracing(readBytes('module.wasm'), watched));
const result = await fingerprintCases(isonnx, readBytes);
print(JSON.stringify({ ...result, reached: reached() }));
