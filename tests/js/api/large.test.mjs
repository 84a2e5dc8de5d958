import { closeSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder, writeModels } from '../fixtures.mjs';
import { expectError, targets } from './support.mjs';

const GIB = 2 ** 30;
const tables = [0, 1, 2].map(
  (k) =>
    `uint8[${GIB}] w${k} = ["location": "tables.bin", "offset": "${k * GIB}", "length": "${GIB}"]`,
);
const folder = scratchFolder();
const { lookUp } = writeModels(
  {
    lookUp: `(int64[1] i) => (uint8[3] y) <${tables}> {
      a = Gather (w0, i) b = Gather (w1, i) c = Gather (w2, i)
      y = Concat <axis = 0> (a, b, c)
    }`,
  },
  folder,
);
// The file is sparse: only each table's last byte is written.
const file = openSync(join(folder, 'tables.bin'), 'w');
for (const k of [1, 2, 3]) writeSync(file, Uint8Array.of(k), 0, 1, k * GIB - 1);
closeSync(file);

// A second copy would not fit in WebAssembly's 4 GB.
test.each(targets)(
  '%s loads 3 GB of external data',
  async (target, { InferenceSession, Tensor }) => {
    const session = await InferenceSession.create(lookUp);
    const last = async () => [...(await session.run({ i: new Tensor('int64', [-1]) })).y.data];
    expect(await last()).toEqual([1, 2, 3]);
    if (target === 'wasm') await expectError(InferenceSession.create(lookUp), 'OUT_OF_MEMORY');
    expect(await last()).toEqual([1, 2, 3]);
    await session.release();
  },
);
