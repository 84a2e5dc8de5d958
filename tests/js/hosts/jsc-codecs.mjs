// JavaScriptCore's shell lacks the web's text codecs.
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
