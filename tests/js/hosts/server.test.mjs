import { join } from 'node:path';
import { root } from '../../../tools/lib/cache.mjs';
import { soak } from '../../bench/soak/soak.mjs';
import { makeCorpus } from '../../bench/soak/traffic.mjs';
import { snapshotOf } from './project.mjs';

test.each(['onnx/model.onnx', 'onnx/model_quantized.onnx'])(
  'under aborts, bad requests and reloads, the service answers as %s does alone',
  async (file) => {
    const model = join(snapshotOf('Xenova/all-MiniLM-L6-v2', file), file);
    const server = [join(root, 'examples/server/server.mjs'), model, '0'];
    const result = await soak(server, await makeCorpus(model, 60), {
      seconds: 8,
      reloadSeconds: 2,
    });
    expect(result).toMatchObject({ otherBits: 0, wrong: 0, complaints: '' });
    for (const outcome of ['answered', 'refused', 'reloads'])
      expect(result[outcome]).toBeGreaterThan(0);
  },
);
