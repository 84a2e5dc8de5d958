// Graphs in ONNX's text syntax that grow with `n`. Their input `x` has 8 floats, unless they say more.
const each = (n, make, separator = ' ') =>
  Array.from({ length: n }, (_, i) => make(i)).join(separator);
const list = (n, make) => each(n, make, ', ');
const graph = (body, { inputs = 'float[8] x', outputs = 'float[] y', constants = '' } = {}) =>
  `(${inputs}) => (${outputs}) <int64 zero = {0}, int64 two = {2}${constants && `, ${constants}`}> { ${body} }`;
const chain = (n, step, options) =>
  graph(`v0 = Neg (x) ${each(n, (i) => step(`v${i}`, `v${i + 1}`, i))} y = Neg (v${n})`, options);

/** `step` makes the sequence `b` of `a`. `v` is a new tensor, and `even` is true in every other trip. */
const onSequence = (n, step, first = 'SequenceEmpty ()') =>
  graph(
    `e = ${first}
    s = Loop (n, "", e) <body = g (int64 i, bool go, seq(float[]) a) => (bool on, seq(float[]) b) {
      on = Identity (go) v = Neg (x) rest = Mod (i, two) even = Equal (rest, zero) ${step}
    }>
    y = ConcatFromSequence <axis = 0> (s)`,
    {
      constants: `int64 n = {${n}}, int64[1] size = {${n + 1}}`,
      inputs: `float[8] x, float[${n + 1}] z`,
    },
  );
const branch = (node) => `g () => (seq(float[]) r) { r = ${node} }`;
const when = (yes, no, result = 'b') =>
  `${result} = If (even) <then_branch = ${branch(yes)}, else_branch = ${branch(no)}>`;
const FULL = 'SplitToSequence (z)';

export const growing = {
  'Loop, a state': (n) =>
    graph(
      'y = Loop (n, "", x) <body = g (int64 i, bool go, float[] a) => (bool on, float[] b) { on = Identity (go) b = Add (a, x) }>',
      { constants: `int64 n = {${n}}` },
    ),
  'Loop, three scan outputs': (n) =>
    graph(
      'y, p, q = Loop (n, "") <body = g (int64 i, bool go) => (bool on, float[] a, float[] b, int64 c) { on = Identity (go) a = Neg (x) b = Concat <axis = 0> (x, a, x) c = Neg (i) }>',
      { constants: `int64 n = {${n}}`, outputs: 'float[] y, float[] p, int64[] q' },
    ),
  'Loop, writes a row of its state': (n) =>
    graph(
      'y = Loop (n, "", z) <body = g (int64 i, bool go, float[] a) => (bool on, float[] b) { on = Identity (go) j = Reshape (i, one) b = ScatterND (a, j, x) }>',
      { constants: `int64 n = {${n}}, int64[1] one = {1}`, inputs: `float[8] x, float[${n}, 8] z` },
    ),
  'Loop, writes a row in an If': (n) =>
    graph(
      'y = Loop (n, "", z) <body = g (int64 i, bool go, float[] a) => (bool on, float[] b) { on = Identity (go) j = Reshape (i, one) rest = Mod (i, two) even = Equal (rest, zero) b = If (even) <then_branch = t () => (float[] r) { r = ScatterND (a, j, x) }, else_branch = e () => (float[] r) { r = Identity (a) }> }>',
      { constants: `int64 n = {${n}}, int64[1] one = {1}`, inputs: `float[8] x, float[${n}, 8] z` },
    ),
  'Loop, reads a row of an input': (n) =>
    graph(
      'y = Loop (n, "") <body = g (int64 i, bool go) => (bool on, float[] b) { on = Identity (go) b = Gather (x, i) }>',
      { constants: `int64 n = {${n}}`, inputs: `float[${n}, 8] x` },
    ),
  'Loop, grows its state by Concat': (n) =>
    graph(
      'y = Loop (n, "", x) <body = g (int64 i, bool go, float[] a) => (bool on, float[] b) { on = Identity (go) b = Concat <axis = 0> (a, x) }>',
      { constants: `int64 n = {${n}}` },
    ),
  'Scan, backwards': (n) =>
    graph(
      'y, p = Scan <num_scan_inputs = 1, scan_output_directions = [1, 0], body = g (float[] r) => (float[] a, float[] b) { a = Neg (r) b = Abs (r) }> (x)',
      { inputs: `float[${n}, 8] x`, outputs: 'float[] y, float[] p' },
    ),
  'sequence, append': (n) => onSequence(n, 'b = SequenceInsert (a, v)'),
  'sequence, append in an If': (n) => onSequence(n, when('SequenceInsert (a, v)', 'Identity (a)')),
  'sequence, prepend': (n) => onSequence(n, 'b = SequenceInsert (a, v, zero)'),
  'sequence, queue': (n) =>
    onSequence(
      n,
      'h = SequenceAt (a, zero) c = SequenceErase (a, zero) b = SequenceInsert (c, h)',
      FULL,
    ),
  'sequence, replace an item': (n) =>
    onSequence(n, 'c = SequenceErase (a, i) b = SequenceInsert (c, v, i)', FULL),
  'sequence, old version read later': (n) =>
    onSequence(
      n,
      'c = SequenceInsert (a, v) d = SequenceErase (c, zero) h = SequenceAt (a, zero) b = SequenceInsert (d, h)',
      FULL,
    ),
  'sequence, through an optional': (n) =>
    onSequence(
      n,
      'o = Optional (a) c = OptionalGetElement (o) h = SequenceAt (a, i) b = SequenceInsert (c, h)',
      FULL,
    ),
  SequenceMap: (n) =>
    graph(
      's = SplitToSequence (x) y = SequenceMap <body = g (float[] a) => (float[] b) { b = Neg (a) }> (s)',
      { inputs: `float[${n}, 8] x`, outputs: 'seq(float[]) y' },
    ),
  'inputs, summed': (n) =>
    graph(`y = Sum (${list(n, (i) => `x${i}`)})`, { inputs: list(n, (i) => `float[8] x${i}`) }),
  'inputs, joined': (n) =>
    graph(`y = Concat <axis = 0> (${list(n, (i) => `x${i}`)})`, {
      inputs: list(n, (i) => `float[a${i}] x${i}`),
    }),
  'inputs with defaults': (n) =>
    graph(`y = Concat <axis = 0> (x, ${list(n, (i) => `w${i}`)})`, {
      inputs: `float[8] x, ${list(n, (i) => `float[1] w${i} = {${i}}`)}`,
    }),
  'outputs of Split': (n) =>
    graph(`${list(n, (i) => `y${i}`)} = Split <num_outputs = ${n}> (x)`, {
      inputs: `float[${n}, 8] x`,
      outputs: list(n, (i) => `float[] y${i}`),
    }),
  'outputs along a chain': (n) =>
    chain(n, (a, b) => `${b} = Neg (${a})`, { outputs: list(n, (i) => `float[] v${i}`) }),
  'outputs of an If': (n) =>
    graph(
      `${list(n, (i) => `y${i}`)} = If (c) <${['then', 'else'].map((side) => `${side}_branch = g () => (${list(n, (i) => `float[] r${i}`)}) { ${each(n, (i) => `r${i} = Softmax (${i ? `r${i - 1}` : 'x'})`)} }`)}>`,
      { inputs: 'float[8] x, bool c', outputs: list(n, (i) => `float[] y${i}`) },
    ),
  'initializers, distinct': (n) =>
    chain(n, (a, b, i) => `${b} = Add (${a}, w${i})`, {
      constants: list(n, (i) => `float[1] w${i} = {${i}}`),
    }),
  'initializers, equal': (n) =>
    chain(n, (a, b, i) => `${b} = Mul (${a}, w${i})`, {
      constants: list(n, (i) => `float[1] w${i} = {3}`),
    }),
  'initializers, of products': (n) =>
    chain(n, (a, b, i) => `${b} = MatMul (${a}, w${i})`, {
      inputs: 'float[1, 2] x',
      constants: list(n, (i) => `float[2, 2] w${i} = {${i}, 0, 0, 1}`),
    }),
  'nodes, elementwise': (n) => chain(n, (a, b) => `${b} = Sin (${a})`),
  'nodes, rows': (n) =>
    chain(n, (a, b) => `m${b} = ReduceMax (${a}, last) ${b} = Sub (${a}, m${b})`, {
      inputs: 'float[2, 8] x',
      constants: 'int64[1] last = {-1}',
    }),
  'nodes, transposes': (n) =>
    chain(n, (a, b) => `${b} = Transpose (${a})`, { inputs: 'float[2, 8] x' }),
  'nodes, shapes': (n) =>
    chain(
      n,
      (a, b) =>
        `s${b} = Shape (${a}) r${b} = Reshape (${a}, s${b}) ${b} = Concat <axis = 0> (r${b})`,
      { inputs: 'float[m, 8] x' },
    ),
  'nodes, convolutions': (n) =>
    chain(n, (a, b) => `c${b} = Conv (${a}, w) ${b} = Relu (c${b})`, {
      inputs: 'float[1, 2, 3, 3] x',
      constants: 'float[2, 2, 1, 1] w = {1, 0, 0, 1}',
    }),
  'nodes, folded': (n) =>
    graph(
      `v0 = Neg (two) ${each(n, (i) => `v${i + 1} = Add (v${i}, two)`)} f = Cast <to = 1> (v${n}) y = Add (x, f)`,
    ),
  'nodes, all alive': (n) =>
    graph(
      `v0 = Neg (x) ${each(n, (i) => `t${i} = Concat <axis = 0> (v${i}, x) v${i + 1} = ReduceSum (t${i})`)} y = Concat <axis = 0> (${list(n, (i) => `v${i}`)})`,
    ),
  'nodes, in reverse order': (n) =>
    graph(`y = Neg (v${n}) ${each(n, (i) => `v${n - i} = Softmax (v${n - i - 1})`)} v0 = Neg (x)`),
  'nodes, equal': (n) =>
    graph(`${each(n, (i) => `v${i} = Softmax (x)`)} y = Max (${list(n, (i) => `v${i}`)})`),
  'nodes, Ifs': (n) =>
    chain(
      n,
      (a, b) =>
        `${b} = If (c) <then_branch = t () => (float[] r) { r = Neg (${a}) }, else_branch = e () => (float[] r) { r = Abs (${a}) }>`,
      { inputs: 'float[8] x, bool c' },
    ),
  'nodes, random': (n) =>
    chain(n, (a, b) => `r${b} = RandomUniformLike (${a}) ${b} = Add (${a}, r${b})`),
  'nodes, function calls': (n) =>
    chain(n, (a, b) => `${b} = MeanVarianceNormalization <axes = [0]> (${a})`),
};
