// For JavaScriptCore's shell, run in the folder of manifest.json. With the argument `compiled`, it
// passes a compiled module.
/* global print, readFile */
import './jsc-codecs.mjs';
import * as isonnx from '../../../dist/web.mjs';
import { fingerprintCases } from './pages/golden.mjs';

const readBytes = (name) => readFile(name, 'binary');
if (globalThis.arguments?.includes('compiled')) {
  isonnx.env.wasm.module = new WebAssembly.Module(readBytes('isonnx-portable.wasm'));
} else {
  // The shell has no streams to unpack the bundle's module with, so these give it from its file.
  globalThis.DecompressionStream = class {};
  globalThis.Response = class {
    arrayBuffer = () => readBytes('isonnx.wasm').buffer;
  };
}
print(JSON.stringify(await fingerprintCases(isonnx, readBytes)));
