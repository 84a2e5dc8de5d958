// Graphs in ONNX's text syntax whose one node of interest takes long: large tensors, or much work on
// small ones. Inputs are random, in [0, 1).
const M = 32_000_000;
const ints = (name, ...values) => `int64[${values.length}] ${name} = {${values}}`;
const one = (inputs, body, constants = '', type = 'float') =>
  `(${inputs}) => (${type}[] y) ${constants && `<${constants}>`} { ${body} }`;
const unary = (dims, node, constants, type) =>
  one(`float[${dims}] x`, `y = ${node}`, constants, type);
const indexed = (body, constants, type) =>
  one(
    `float[${M / 2}] x`,
    `scaled = Mul (x, size) i = Cast <to = 7> (scaled) ${body}`,
    `float size = {${M / 4}}${constants ? `, ${constants}` : ''}`,
    type,
  );
const ofTexts = (body, type) => one('float[1000000] x', `s = Cast <to = 8> (x) ${body}`, '', type);
const recurrent = (name, gates) =>
  one(
    `float[3000, 8, 256] x, float[1, ${256 * gates}, 256] w`,
    `all, y = ${name} <hidden_size = 256> (x, w, w)`,
  );

export const longNodes = {
  MatMul: unary('2500, 2500', 'MatMul (x, x)'),
  'MatMul, deep': one('float[64, 400000] x', 'y = Gemm <transB = 1> (x, x)'),
  'MatMul, float64': one('double[1500, 1500] x', 'y = MatMul (x, x)', '', 'double'),
  'MatMul, float64 and deep': one(
    'double[64, 200000] x',
    'y = Gemm <transB = 1> (x, x)',
    '',
    'double',
  ),
  'MatMul, int64': one('int64[900, 900] x', 'y = MatMul (x, x)', '', 'int64'),
  MatMulInteger: one('uint8[3000, 3000] x', 'y = MatMulInteger (x, x)', '', 'int32'),
  'MatMulInteger, deep': one(
    'uint8[96, 600000] x, uint8[600000, 128] w',
    'y = MatMulInteger (x, w)',
    '',
    'int32',
  ),
  Einsum: unary('300, 300, 300', 'Einsum <equation = "abc,dbc->ad"> (x, x)'),
  Conv: one('float[1, 128, 300, 300] x, float[128, 128, 3, 3] w', 'y = Conv (x, w)'),
  'Conv, huge kernel': one('float[1, 1, 600, 600] x, float[1, 1, 300, 300] w', 'y = Conv (x, w)'),
  'Conv, depthwise': one(
    'float[1, 32, 300, 300] x, float[32, 1, 61, 61] w',
    'y = Conv <group = 32> (x, w)',
  ),
  'Conv, one axis': one('float[1, 1, 300000] x, float[1, 1, 50000] w', 'y = Conv (x, w)'),
  'Conv, float64': one(
    'double[1, 16, 100, 100] x, double[16, 16, 11, 11] w',
    'y = Conv (x, w)',
    '',
    'double',
  ),
  ConvTranspose: one(
    'float[1, 1, 300, 300] x, float[1, 1, 150, 150] w',
    'y = ConvTranspose (x, w)',
  ),
  ConvInteger: one(
    'uint8[1, 64, 300, 300] x, uint8[64, 64, 7, 7] w',
    'y = ConvInteger (x, w)',
    '',
    'int32',
  ),
  DeformConv: one(
    'float[1, 64, 200, 200] x, float[64, 64, 3, 3] w, float[1, 18, 198, 198] o',
    'y = DeformConv (x, w, o)',
  ),
  MaxPool: unary(
    '1, 1, 200, 200',
    'MaxPool <kernel_shape = [200, 200], pads = [100, 100, 100, 100]> (x)',
  ),
  'MaxPool, indices': one(
    'float[1, 1, 200, 200] x',
    'm, y = MaxPool <kernel_shape = [80, 80]> (x)',
    '',
    'int64',
  ),
  AveragePool: unary('1, 4, 400, 400', 'AveragePool <kernel_shape = [200, 200]> (x)'),
  LpPool: unary('1, 4, 400, 400', 'LpPool <kernel_shape = [200, 200]> (x)'),
  LRN: unary('1, 2000, 40, 40', 'LRN <size = 1999> (x)'),
  Attention: unary('1, 4, 4000, 64', 'Attention (x, x, x)'),
  'Attention, long keys': one(
    'float[1, 1, 256, 64] x, float[1, 1, 400000, 64] k',
    'y = Attention (x, k, k)',
  ),
  LSTM: recurrent('LSTM', 4),
  GRU: recurrent('GRU', 3),
  Det: unary('1200, 1200', 'Det (x)'),
  DFT: unary('1, 8388608, 1', 'DFT (x)'),
  'DFT, odd length': unary('1, 2000003, 1', 'DFT (x)'),
  STFT: unary(
    '1, 20000, 1',
    'STFT (x, step, "", length)',
    'int64 step = {1}, int64 length = {2048}',
  ),
  Pow: unary(M, 'Pow (x, x)'),
  Tile: unary(1000, 'Tile (x, n)', ints('n', 100000)),
  Transpose: unary('8000, 8000', 'Transpose (x)'),
  Pad: unary(1000, 'Pad <mode = "reflect"> (x, n)', ints('n', M, M)),
  Trilu: unary('8000, 8000', 'Trilu (x)'),
  Range: one('float x', 'y = Range (x, end, step)', 'float end = {64000000}, float step = {1}'),
  OneHot: one('int64[4000] x', 'y = OneHot (x, n, v)', 'int64 n = {16000}, float[2] v = {0, 1}'),
  EyeLike: unary('8000, 8000', 'EyeLike (x)'),
  RandomNormalLike: unary(M, 'RandomNormalLike (x)'),
  Bernoulli: unary(M, 'Bernoulli (x)'),
  Multinomial: unary('1, 100000', 'Multinomial <sample_size = 4000000> (x)', '', 'int32'),
  HannWindow: one('int64 x', 'size = Add (x, n) y = HannWindow (size)', `int64 n = {${M / 2}}`),
  MelWeightMatrix: one(
    'int64 x',
    'm = Add (x, n) y = MelWeightMatrix (m, n, n, low, high)',
    'int64 n = {10000}, float low = {0}, float high = {4000}',
  ),
  'Softmax, one row': unary(M, 'Softmax (x)'),
  'LayerNormalization, one row': unary(M, 'LayerNormalization (x, x)'),
  ReduceProd: unary(2 * M, 'ReduceProd (x)'),
  ReduceLogSumExp: unary(M, 'ReduceLogSumExp (x)'),
  ArgMax: unary(M, 'ArgMax (x)', '', 'int64'),
  CumSum: unary(2 * M, 'CumSum (x, axis)', 'int64 axis = {0}'),
  TopK: one(`float[${M / 4}] x`, 'y, i = TopK (x, k)', ints('k', M / 8)),
  Unique: unary(M / 8, 'Unique (x)'),
  NonZero: unary(M, 'NonZero (x)', '', 'int64'),
  Compress: one(`float[${M}] x, bool[${M}] c`, 'y = Compress (x, c)'),
  Gather: indexed('y = Gather (x, i)'),
  GatherElements: indexed('y = GatherElements (x, i)'),
  GatherND: indexed('j = Unsqueeze (i, axis) y = GatherND (x, j)', ints('axis', 1)),
  ScatterElements: indexed('y = ScatterElements <reduction = "mul"> (x, i, x)'),
  Col2Im: unary(
    '1, 900, 29241',
    'Col2Im (x, image, block)',
    `${ints('image', 200, 200)}, ${ints('block', 30, 30)}`,
  ),
  ReverseSequence: one('float[2, 2000000] x, int64[2000000] n', 'y = ReverseSequence (x, n)'),
  Resize: unary(
    '1, 1, 100, 100',
    'Resize <mode = "cubic"> (x, "", "", n)',
    ints('n', 1, 1, 8000, 8000),
  ),
  'Resize, one axis': unary(100, 'Resize <mode = "cubic"> (x, "", "", n)', ints('n', M / 4)),
  'Resize, antialias': unary(
    M / 4,
    'Resize <mode = "cubic", antialias = 1> (x, "", "", n)',
    ints('n', 3),
  ),
  GridSample: one(
    'float[1, 64, 100, 100] x, float[1, 500, 500, 2] g',
    'y = GridSample <mode = "cubic"> (x, g)',
  ),
  AffineGrid: one('float[1, 2, 3] x', 'y = AffineGrid (x, n)', ints('n', 1, 1, 4000, 4000)),
  RoiAlign: one(
    'float[1, 64, 64, 64] x, float[1, 4] r',
    'y = RoiAlign <sampling_ratio = 200, output_height = 7, output_width = 7> (x, r, i)',
    ints('i', 0),
  ),
  NonMaxSuppression: one(
    'float[1, 15000, 4] x, float[1, 1, 15000] s',
    'y = NonMaxSuppression (x, s, n, t)',
    'int64 n = {100000}, float t = {1}',
    'int64',
  ),
  NegativeLogLikelihoodLoss: one(
    `float[${M / 2}, 2] x, int64[${M / 2}] t`,
    'y = NegativeLogLikelihoodLoss (x, t)',
  ),
  TfIdfVectorizer: one(
    `int64[${M / 8}] x`,
    'y = TfIdfVectorizer <mode = "TF", min_gram_length = 2, max_gram_length = 2, max_skip_count = 40, ngram_counts = [0, 0], ngram_indexes = [0], pool_int64s = [0, 1]> (x)',
  ),
  LabelEncoder: unary(
    M / 2,
    'ai.onnx.ml.LabelEncoder <keys_floats = [1.0, 2.0], values_floats = [3.0, 4.0]> (x)',
  ),
  OneHotEncoder: unary(M / 2, 'ai.onnx.ml.OneHotEncoder <cats_int64s = [0, 1]> (x)'),
  SVMRegressor: unary(
    `${M / 2}, 1`,
    'ai.onnx.ml.SVMRegressor <kernel_type = "RBF", kernel_params = [1.0, 0.0, 3.0], n_supports = 2, support_vectors = [1.0, 2.0], coefficients = [1.0, 2.0], rho = [0.0]> (x)',
  ),
  LinearClassifier: one(
    `float[${M / 4}, 1] x`,
    'l, y = ai.onnx.ml.LinearClassifier <coefficients = [1.0, 2.0], intercepts = [0.0, 0.0], classlabels_ints = [0, 1], post_transform = "SOFTMAX"> (x)',
  ),
  DynamicQuantizeLinear: one(
    `float[${2 * M}] x`,
    'y, s, z = DynamicQuantizeLinear (x)',
    '',
    'uint8',
  ),
  SplitToSequence: one(
    'float[300000] x',
    's = SplitToSequence (x) y = ConcatFromSequence <axis = 0> (s)',
  ),
  'Cast, strings': ofTexts('y = Cast <to = 1> (s)'),
  StringConcat: ofTexts('t = StringConcat (s, s) y = Equal (s, t)', 'bool'),
  RegexFullMatch: ofTexts('y = RegexFullMatch <pattern = "(.*1){4}.*"> (s)', 'bool'),
};
