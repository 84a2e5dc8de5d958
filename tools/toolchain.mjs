// Usage: node tools/toolchain.mjs <file>
// Sets up what a native build needs, and writes the CMake variables that name it.
import { writeFileSync } from 'node:fs';
import { cache } from './lib/cache.mjs';
import { ensureLibraries, nativeCompiler } from './lib/cmake.mjs';
import { main } from './lib/process.mjs';

await main(async () => {
  const variables = {
    ISONNX_CACHE: cache,
    ISONNX_LIBRARIES: await ensureLibraries('native'),
    CMAKE_CXX_COMPILER: nativeCompiler,
  };
  const lines = Object.entries(variables).map(([name, value]) => `set(${name} [[${value}]])\n`);
  writeFileSync(process.argv[2], lines.join(''));
});
