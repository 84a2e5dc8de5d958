// Compares a run's outputs with a case's, within the case's tolerance.

/** The value of each bit pattern of a float format with IEEE 754's layout. */
function decoder(exponentBits, fractionBits, { infinities }) {
  const top = 2 ** exponentBits - 1;
  const one = 2 ** fractionBits;
  const unit = 2 ** (-(top - 1) / 2 - fractionBits);
  return (bits) => {
    const sign = bits >> (exponentBits + fractionBits) ? -1 : 1;
    const exponent = (bits >> fractionBits) & top;
    const fraction = bits % one;
    if (exponent === top && infinities) return fraction ? NaN : sign * Infinity;
    if (exponent === top && fraction === one - 1) return NaN;
    return sign * (exponent ? one + fraction : 2 * fraction) * 2 ** exponent * unit;
  };
}

// The other narrow formats have one NaN at most, so their bit patterns are compared as integers.
const DECODERS = {
  float16: decoder(5, 10, { infinities: true }),
  bfloat16: decoder(8, 7, { infinities: true }),
  float8e5m2: decoder(5, 2, { infinities: true }),
  float8e4m3fn: decoder(4, 3, { infinities: false }),
};

const BIT_PATTERNS = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array, 8: BigUint64Array };

function bitPatterns(data) {
  return new BIT_PATTERNS[data.BYTES_PER_ELEMENT](data.buffer, data.byteOffset, data.length);
}

const show = (x) => (Object.is(x, -0) ? '-0' : String(x));

/** A test of whether element `i` of two float tensors agrees, given that both are finite. */
function nearness(got, want, expected, { ulps, rtol = 0, atol = 0, peak_rtol: peakRtol = 0 }) {
  if (ulps !== undefined) {
    const [a, b] = [bitPatterns(got.data), bitPatterns(want.data)];
    return (_actual, i) => Math.abs(Number(a[i] - b[i])) <= ulps; // Huge when the signs differ.
  }
  const peak = expected.reduce((most, x) => (isFinite(x) ? Math.max(most, Math.abs(x)) : most), 0);
  const floor = atol + peakRtol * peak;
  return (actual, i) => Math.abs(actual - expected[i]) <= floor + rtol * Math.abs(expected[i]);
}

function tensorDifference(got, want, tolerance) {
  if (got.type !== want.type) return ` has type ${got.type}, expected ${want.type}`;
  if (tolerance.any_shape) return '';
  if (`${got.dims}` !== `${want.dims}`) return ` has dims [${got.dims}], expected [${want.dims}]`;
  if (tolerance.shapes_only) return '';
  const decode = DECODERS[want.type];
  const [actual, expected] = [got, want].map(({ data }) =>
    decode ? Array.from(bitPatterns(data), decode) : data,
  );
  const isFloat = decode || /^(float32|float64|complex)/.test(want.type);
  const isNear = isFloat ? nearness(got, want, expected, tolerance) : () => false;
  const agrees = (x, i) =>
    Object.is(actual[i], x) ||
    (Number.isFinite(actual[i]) && Number.isFinite(x) && isNear(actual[i], i));
  const i = expected.findIndex((x, k) => !agrees(x, k));
  return i < 0 ? '' : `[${i}] is ${show(actual[i])}, expected ${show(expected[i])}`;
}

function mapDifference(got, want, tolerance) {
  const [keys, expectedKeys] = [got, want].map((map) => [...map.keys()].sort());
  if (`${keys}` !== `${expectedKeys}`) return ` has keys ${keys}, expected ${expectedKeys}`;
  const [actual, expected] = [got, want].map((map) => ({
    type: 'float32',
    dims: [map.size],
    data: Float32Array.from(keys, (key) => map.get(key)),
  }));
  return tensorDifference(actual, expected, tolerance);
}

function kindOf(value) {
  if (value === null || value === undefined) return 'nothing';
  if (Array.isArray(value)) return `a sequence of ${value.length}`;
  return value.dims ? 'a tensor' : 'a map';
}

function valueDifference(got, want, tolerance) {
  if (kindOf(got) !== kindOf(want)) return ` is ${kindOf(got)}, expected ${kindOf(want)}`;
  if (want === null) return '';
  if (Array.isArray(want)) return difference(got, want, tolerance, (index) => `[${index}]`);
  return (want.dims ? tensorDifference : mapDifference)(got, want, tolerance);
}

/** Describes the first place where two sets of values disagree, or returns ''. */
export function difference(got, want, tolerance, label = String) {
  for (const [key, value] of Object.entries(want)) {
    const problem = valueDifference(got[key], value, tolerance);
    if (problem) return label(key) + problem;
  }
  return '';
}
