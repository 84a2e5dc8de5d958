// Compiles only if the declarations fit onnxruntime-common's, and describe what isonnx adds.
import type * as common from 'onnxruntime-common';
import ort, { InferenceSession, IsonnxError, Tensor, env, fingerprint } from 'isonnx';
import * as native from 'isonnx/native';

export const factory: common.InferenceSessionFactory = InferenceSession;
export const tensors: common.TensorConstructor = Tensor;
export const settings: common.Env = env;
export const others: common.InferenceSessionFactory[] = [
  ort.InferenceSession,
  native.InferenceSession,
];

export async function use(given: common.InferenceSession.SessionOptions): Promise<unknown[]> {
  const options: InferenceSession.SessionOptions = { ...given, numerics: 'unfused', seed: 1n };
  await using session: InferenceSession = await InferenceSession.create('model.onnx', options);
  const x = new Tensor('float32', [1], [1]);
  const data: Float32Array = x.data;
  const outputs = await session.run({ x, half: new Tensor('bfloat16', new Uint16Array(1)) });
  const y: common.Tensor = outputs.y;
  const { scores } = await session.run<{ scores: Map<string, number>[] }>({
    x,
    list: [x],
    none: null,
  });
  // @ts-expect-error There is no such profile.
  await InferenceSession.create('model.onnx', { numerics: 'fast' });
  const isAbort = (error: unknown) => error instanceof IsonnxError && error.code === 'ABORTED';
  return [data, y, scores[0].get('cat'), await fingerprint(outputs), isAbort];
}
