// Tells Emscripten that this function is an import. js/wasm/instance.ts supplies it.
/* global addToLibrary */
addToLibrary({ read_in_javascript: () => {} });
