import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dist } from './bundle.mjs';
import { cache, root } from './cache.mjs';
import { emscripten } from './environments.mjs';

const onnx = join(cache, 'main/lib/python3.11/site-packages/onnx-1.22.0.dist-info/licenses');

const licenceFiles = {
  ONNX: join(onnx, 'LICENSE'),
  'ONNX (notice)': join(onnx, 'NOTICE'),
  'Protocol Buffers': join(cache, 'sources/protobuf/LICENSE'),
  RE2: join(cache, 'sources/re2/vendor/LICENSE'),
  'Mbed TLS and fast_float': join(cache, 'sources/mbedtls/LICENSE'),
  'node-addon-api': join(root, 'node_modules/node-addon-api/LICENSE.md'),
  'zip.js': join(root, 'node_modules/@zip.js/zip.js/LICENSE'),
  'lossless-json': join(root, 'node_modules/lossless-json/LICENSE.md'),
};

const wasmLicenceFiles = {
  Emscripten: join(emscripten, 'LICENSE'),
  musl: join(emscripten, 'system/lib/libc/musl/COPYRIGHT'),
  'libc++, libc++abi, libunwind and compiler-rt': join(emscripten, 'system/lib/libcxx/LICENSE.TXT'),
};

// Its package has no licence file. For a binary, that licence asks only where the source is.
const eigenNotice = `======== Eigen ========

Eigen is used unchanged, under the Mozilla Public License 2.0: https://mozilla.org/MPL/2.0/
Its source is at https://gitlab.com/libeigen/eigen.
`;

/** Gathers the licences of what dist/ contains, from the sources that it was built from. */
export function writeLicences() {
  const hasWasm = existsSync(join(dist, 'isonnx.wasm'));
  const sections = Object.entries({ ...licenceFiles, ...(hasWasm && wasmLicenceFiles) }).map(
    ([name, path]) => `======== ${name} ========\n\n${readFileSync(path, 'utf8')}`,
  );
  writeFileSync(join(dist, 'THIRD_PARTY_LICENSES.txt'), [...sections, eigenNotice].join('\n\n'));
}
