// For JavaScriptCore's shell, run in the folder of manifest.json. It has no streams to unpack the
// bundle's module with, so this passes a compiled one.
/* global print, readFile */
import './jsc-codecs.mjs';
import * as isonnx from '../../../dist/web.mjs';
import { fingerprintCases } from './pages/golden.mjs';

const readBytes = (name) => readFile(name, 'binary');
isonnx.env.wasm.module = new WebAssembly.Module(readBytes('isonnx-portable.wasm'));
print(JSON.stringify(await fingerprintCases(isonnx, readBytes)));
