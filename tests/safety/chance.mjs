// Seeded choices, and the wrong things that callers pass.

export class Chance {
  constructor(seed) {
    this.state = seed % 2147483647;
  }

  below(bound) {
    this.state = (this.state * 48271) % 2147483647;
    return this.state % bound;
  }

  oneIn(count) {
    return this.below(count) === 0;
  }

  pick(...choices) {
    return choices[this.below(choices.length)];
  }
}

/** What the test's own callbacks throw, and so may come back from a call. */
export class CallersFault extends Error {}

function throwFault() {
  throw new CallersFault();
}

export function detach(view) {
  structuredClone(view.buffer, { transfer: [view.buffer] });
  return view;
}

export function nonsense(chance) {
  return chance.pick(
    ...[undefined, null, true, 0, -1, 1.5, NaN, 2 ** 53, 7n, '', 'x', Symbol('x'), () => {}],
    ...[{}, [], [null], [-1], [2 ** 31, 2 ** 31], Object.create(null), new Map([[1, {}]])],
    ...[new Uint8Array(3), new Float64Array(2), new DataView(new ArrayBuffer(8))],
    ...[detach(new Float32Array(2)), new SharedArrayBuffer(8), new AbortController()],
  );
}

/** Looks like an AbortSignal, but throws, never lets go of a listener, or calls `reenter`. */
export function oddSignal(chance, reenter) {
  const behave = () =>
    chance.pick(
      throwFault,
      reenter,
      () => {},
      () => {},
    )();
  return {
    get aborted() {
      behave();
      return false;
    },
    addEventListener(_, listener) {
      if (chance.oneIn(2)) setTimeout(listener, chance.below(30));
      behave();
    },
    removeEventListener: behave,
  };
}
