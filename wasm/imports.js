// Tells Emscripten that these functions are imports. js/wasm/instance.ts supplies them.
/* global addToLibrary */
addToLibrary({ read_in_javascript: () => {}, read_system_file: () => {} });
