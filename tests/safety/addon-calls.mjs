// Calls the addon's own functions, without the JavaScript that keeps them in order.
import { readFileSync } from 'node:fs';
import { detach, nonsense } from './chance.mjs';

const [LOAD, RUN, UNLOAD] = [0, 1, 2];
const outline = (...numbers) => new Uint8Array(Float64Array.from(numbers).buffer);
// The default options, and no path.
const load = (path) => [
  outline(LOAD, 0, 0, 0, 1, 0, 2, 0, 0, 0, -1, 0, 0),
  new Uint8Array(readFileSync(path)),
];

/** Feeds `x` with floats that are not aligned. */
function run(size) {
  const fields = [outline(RUN, 0, 0, 1, 1), Buffer.from('x'), outline(1, 1, 1, size, 0)];
  return [new Uint8Array(Buffer.concat(fields)), new Uint8Array(4 * size + 1).subarray(1)];
}

export async function misuseAddon(addon, chance, paths, note) {
  const context = addon.newContext();
  const spoiled = (value) => (chance.oneIn(10) ? nonsense(chance) : value);
  const noteReply = ([head]) =>
    note(new Float64Array(head, 0, 1)[0] ? 'addon refusal' : 'addon result');
  const pending = [];
  for (let steps = 0; steps < 20; steps++) {
    const request = chance.pick(
      load(paths.twice),
      load(paths.external),
      run(2),
      run(1000000),
      [outline(UNLOAD)],
      [outline(...Array.from({ length: 12 }, () => chance.below(15)))],
    );
    const read = (_location, _offset, destination) =>
      chance.pick(
        () => true,
        () => detach(destination),
        () => request.map(detach),
        () => addon.call(context, [outline(UNLOAD)]),
        () => nonsense(chance)(),
      )();
    const args = [context, request.map(spoiled), read].map(spoiled);
    try {
      if (chance.oneIn(10)) addon.setAborted(args[0], nonsense(chance));
      else if (chance.oneIn(2)) noteReply(addon.call(...args));
      else pending.push(addon.callInBackground(...args).then(noteReply));
    } catch {
      note('addon exception');
    }
    if (chance.oneIn(3)) await pending.at(-1);
  }
  await Promise.all(pending);
}
