// Runs in every engine, so it assumes nothing but a way to read the files of manifest.json.

export async function fingerprintCases(isonnx, readBytes) {
  async function readValue(value) {
    if (value === null) return null;
    if (Array.isArray(value)) return Promise.all(value.map(readValue));
    const { entries, type, dims, strings, storage, file } = value;
    const exact = (item) => (item.integer ? BigInt(item.integer) : item);
    if (entries) return new Map(entries.map((entry) => entry.map(exact)));
    const data = strings ?? new globalThis[storage](new Uint8Array(await readBytes(file)).buffer);
    return new isonnx.Tensor(type, data, dims);
  }

  const manifest = JSON.parse(new TextDecoder().decode(await readBytes('manifest.json')));
  const fingerprints = {};
  let skippedInstructionSets;
  for (const { label, model, options, dataSets } of manifest) {
    const session = await isonnx.InferenceSession.create(await readBytes(model), options);
    ({ skippedInstructionSets } = session.report);
    fingerprints[label] = [];
    for (const inputs of dataSets) {
      const feeds = {};
      for (const [name, value] of inputs) feeds[name] = await readValue(value);
      fingerprints[label].push(await isonnx.fingerprint(await session.run(feeds)));
    }
    await session.release();
  }
  return { fingerprints, skippedInstructionSets, ...(await isonnx.runtimeInfo()) };
}
