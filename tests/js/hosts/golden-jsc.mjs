// For JavaScriptCore's shell, run in the folder of manifest.json. It lacks the web's text codecs
// and streams, so this supplies the first and passes a compiled module.
/* global print, readFile */
globalThis.TextEncoder = class {
  encodeInto(text, destination) {
    const bytes = [...unescape(encodeURIComponent(text))].map((byte) => byte.charCodeAt(0));
    destination.set(bytes);
    return { written: bytes.length };
  }
};
globalThis.TextDecoder = class {
  decode(bytes) {
    return decodeURIComponent(
      escape(Array.from(bytes, (byte) => String.fromCharCode(byte)).join('')),
    );
  }
};

const isonnx = await import('../../../dist/web.mjs');
const { fingerprintCases } = await import('./pages/golden.mjs');
const readBytes = (name) => readFile(name, 'binary');
isonnx.env.wasm.module = new WebAssembly.Module(readBytes('isonnx-portable.wasm'));
print(JSON.stringify(await fingerprintCases(isonnx, readBytes)));
