import { env, pipeline } from '@huggingface/transformers';

/** `models` is the folder or URL that holds minilm/. */
export async function embed(models, texts) {
  Object.assign(env, { allowRemoteModels: false, allowLocalModels: true, useBrowserCache: false });
  env.localModelPath = models;
  const extract = await pipeline('feature-extraction', 'minilm', { dtype: 'fp32' });
  return (await extract(texts, { pooling: 'mean', normalize: true })).tolist();
}
