function refuseDamaged(place: string): (cause: Error) => never {
  return (cause) => {
    throw new Error(`${place} is damaged: ${cause.message}`, { cause });
  };
}

/** The name and the .npy file of each array in the archive. */
export async function unpackNpz(bytes: Uint8Array): Promise<[string, Uint8Array][]> {
  const { Uint8ArrayReader, Uint8ArrayWriter, ZipReader } =
    await import('@zip.js/zip.js/lib/zip-core-custom.js');
  const archive = new ZipReader(new Uint8ArrayReader(bytes), {
    checkCrc32: true,
    checkLocalFilename: true,
    // The names are those of tensors, such as '/encoder/input', and never become paths.
    filenameValidation: 'tolerant',
    useWebWorkers: false,
  });
  const arrays: [string, Uint8Array][] = [];
  for (const entry of await archive.getEntries().catch(refuseDamaged('the zip archive'))) {
    const { filename } = entry;
    if (entry.directory || !filename.endsWith('.npy')) {
      throw new Error(`it is a zip archive with '${filename}' in it, not an .npz file`);
    }
    const npy = await entry.getData(new Uint8ArrayWriter()).catch(refuseDamaged(`'${filename}'`));
    arrays.push([filename.slice(0, -'.npy'.length), npy]);
  }
  return arrays;
}
