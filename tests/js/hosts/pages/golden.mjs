// Runs in every engine, so it assumes nothing but a way to read the files of manifest.json.

export async function fingerprintCases(isonnx, readBytes) {
  const manifest = JSON.parse(new TextDecoder().decode(await readBytes('manifest.json')));
  const fingerprints = {};
  for (const { name, model, dataSets } of manifest) {
    const session = await isonnx.InferenceSession.create(await readBytes(model), {
      intraOpNumThreads: 2,
    });
    fingerprints[name] = [];
    for (const inputs of dataSets) {
      const feeds = {};
      for (const { input, type, dims, strings, storage, file } of inputs) {
        const data =
          strings ?? new globalThis[storage](new Uint8Array(await readBytes(file)).buffer);
        feeds[input] = new isonnx.Tensor(type, data, dims);
      }
      fingerprints[name].push(await isonnx.fingerprint(await session.run(feeds)));
    }
    await session.release();
  }
  return { fingerprints, ...(await isonnx.runtimeInfo()) };
}
