// Usage: peer.mjs <model> <slots> <threads>
// The example's service on onnxruntime-node. That has no receipts, so it only runs such a request.
import { makeService } from '../../../examples/server/service.mjs';
import { requireRuntime } from '../contender.mjs';

const [model, slots, threads] = process.argv.slice(2);
const { InferenceSession, Tensor } = requireRuntime('onnxruntime-node');
// As isonnx reports it. Either runtime may batch only where that does not change the answers much.
const report = { batchDependentNodes: /quantized/.test(model) ? ['DynamicQuantizeLinear'] : [] };
const runtime = {
  Tensor,
  InferenceSession: {
    create: async (...args) => Object.assign(await InferenceSession.create(...args), { report }),
  },
  runWithReceipt: async (session, feeds) => ({ outputs: await session.run(feeds), receipt: {} }),
  verifyReceipt: (session, _receipt, { inputs }) => session.run(inputs).then(() => []),
};
const options = { slots: Number(slots), intraOpNumThreads: Number(threads) };
const { app, encoder } = await makeService(runtime, model, options);
process.on('SIGHUP', () =>
  encoder.load().then(() => console.log('The model has been loaded again.')),
);
console.log(await app.listen({ port: 0, host: '127.0.0.1' }));
