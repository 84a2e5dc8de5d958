#include <algorithm>

#include "cpu/float_sweep.h"
#include "ops/packing.h"

namespace isonnx::testing {
namespace {

using enum ElementType;

bool are_finite(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

// As a Relu leaves them, and with zeros of both signs.
void thin_out(Draws& draws, std::vector<float>& values) {
  const auto kept = draws.one_of<int64_t>({2, 3, 10, 200});
  for (float& value : values) {
    if (!draws.one_in(kept)) value = std::copysign(0.0f, value);
  }
}

TEST(Gemm, MatchesPlainChains) {
  for (int seed = 0; seed < 520 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Draws draws(seed);
    int64_t sizes[] = {draws.between(0, 15), draws.between(0, 70), draws.between(0, 40)};
    if (seed % 4 == 0) sizes[seed / 4 % 3] = draws.one_of<int64_t>({128, 257, 600, 1031});
    if (seed % 5 == 0) sizes[0] = draws.between(1, 2);
    const bool has_zeros = seed >= 400;
    if (has_zeros) sizes[1] = draws.one_of<int64_t>({16, 31, 64, 96, 101, 200});
    if (has_zeros && sizes[0] < 128) sizes[2] = draws.one_of<int64_t>({16, 63, 64, 65, 150, 600});
    const auto [rows, columns, depth] = sizes;
    const int64_t batches = draws.between(1, 3);
    std::vector<float> a, b, operand;
    const std::vector<float> bias = draws.floats(columns);
    GemmProblem problem{kFloat32, {batches}, rows, columns, depth};
    problem.a = random_matrices(draws, batches, rows, depth, a);
    problem.b = random_matrices(draws, batches, depth, columns, b);
    if (has_zeros) thin_out(draws, a);
    problem.b_is_finite = are_finite(b);
    problem.bias = draws.one_in(2) ? bias.data() : nullptr;
    std::vector<float> expected = plain_gemm(problem, numerics_for(seed));
    problem.epilogue = random_epilogue(draws, columns, operand, expected);
    const bool packs = has_zeros || draws.one_in(2);
    expect_everywhere(numerics_for(seed), expected, [&](Kernels& kernels, float* output) {
      GemmProblem run = problem;
      run.output = output;
      const WeightView view{kFloat32, b.data(),           batches, run.b.batch_strides[0],
                            {depth},  {run.b.row_stride}, columns, run.b.column_stride};
      const Tensor packed = pack_panels(kernels, view, kernels.panel_width(columns));
      if (packs) run.b = {packed.data(), 0, 0, {packed.size() / batches}};
      run.b_is_packed = packs;
      kernels.gemm(run);
    });
  }
}

TEST(Gemm, MatchesPlainChainsInFloat64) {
  for (int seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Draws draws(seed);
    const int64_t rows = draws.between(1, 15);
    const int64_t columns = draws.between(1, 40);
    const int64_t depth = draws.one_in(5) ? 300 : draws.between(1, 40);
    const Tensor a = draws.numbers<double>({rows, depth}, 500);
    const Tensor b = draws.numbers<double>({depth, columns}, 500);
    const Matrices left{a.data(), depth, 1};
    const Matrices right =
        draws.one_in(3) ? Matrices{b.data(), 1, depth} : Matrices{b.data(), columns, 1};
    std::vector<double> expected;
    for (int64_t i = 0; i < rows * columns; ++i) {
      double sum = 0;
      for (int64_t k = 0; k < depth; ++k) {
        sum += a.data<double>()[i / columns * depth + k] *
               b.data<double>()[k * right.row_stride + i % columns * right.column_stride];
      }
      expected.push_back(sum + 0.0);
    }
    expect_everywhere(numerics_for(seed), expected, [&](Kernels& kernels, double* output) {
      kernels.gemm({kFloat64, {}, rows, columns, depth, left, right, false, nullptr, output});
    });
  }
}

// Each sum is so close to a midpoint that adding in float64 and then narrowing rounds it wrongly,
// or passes through a value that float32 cannot hold.
TEST(Gemm, RoundsEachFusedLinkOnce) {
  struct Chain {
    float start, a, b, then, sum;
  };
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const Chain chains[] = {
      {0x1.000002p0f, 0x1.000002p-12f, 0x1.fffffcp-13f, 0, 0x1.000002p0f},
      {0x1.000002p0f, -0x1.000002p-12f, 0x1.fffffcp-13f, 0, 0x1.000002p0f},
      {1, 0x1p-12f, 0x1p-12f, 0, 1},
      {0x1.000002p0f, 0x1p-12f, 0x1p-12f, 0, 0x1.000004p0f},
      {0x1.000004p-127f, 0x1.000002p-75f, 0x1.fffffcp-76f, 0, 0x1.000004p-127f},
      {0, 0x1.8p-75f, 0x1p-74f, -0x1p-149f, 0x1p-149f},
      {0x1p127f, 0x1p64f, 0x1p63f, -0x1p127f, kInfinity},
      {0, -0x1p-100f, 0x1p-100f, -0.0f, 0},
  };
  for (const auto& [start, a, b, then, sum] : chains) {
    const float left[] = {start, a, then};
    const float right[] = {1, b, 1};
    expect_everywhere<float>(Numerics::kFused, {sum}, [&](Kernels& kernels, float* output) {
      kernels.gemm({kFloat32, {}, 1, 1, 3, {left, 3, 1}, {right, 1, 1}, false, nullptr, output});
    });
  }
}

// Weights that were trained in 16 bits leave short products, and so many sums on midpoints.
TEST(Gemm, RoundsTheTiesOfShortWeightsToEven) {
  constexpr int64_t kRows = 9, kColumns = 24, kDepth = 700;
  Draws draws(1);
  for (const uint32_t kept : {0xffffe000, 0xffff0000, 0xfff00000}) {
    const Tensor a = draws.numbers<float>({kRows, kDepth}, 0);
    Tensor b = draws.numbers<float>({kDepth, kColumns}, 0);
    for (float& x : b.values<float>()) x = std::bit_cast<float>(std::bit_cast<uint32_t>(x) & kept);
    GemmProblem problem{kFloat32,
                        {1},
                        kRows,
                        kColumns,
                        kDepth,
                        {a.data(), kDepth, 1, {0}},
                        {b.data(), kColumns, 1, {0}}};
    expect_everywhere(Numerics::kFused, plain_gemm(problem, Numerics::kFused),
                      [&](Kernels& kernels, float* output) {
                        problem.output = output;
                        kernels.gemm(problem);
                      });
  }
}

WindowAxis random_axis(Draws& draws, bool transposed, int64_t longest) {
  WindowAxis axis{.input = draws.between(1, longest),
                  .taps = draws.one_of<int64_t>({1, 1, 2, 3, 3, 3, 5, 7}),
                  .stride = draws.one_of<int64_t>({1, 1, 1, 2, 2, 3}),
                  .dilation = draws.one_in(5) ? 2 : 1,
                  .pad_begin = draws.one_of<int64_t>({0, 0, 1, 2, 4})};
  if (longest < 5) axis.taps = draws.between(1, 2);
  const int64_t reach = (axis.taps - 1) * axis.dilation + 1;
  const int64_t extra = draws.between(0, 2);
  axis.output = transposed ? (axis.input - 1) * axis.stride + reach - axis.pad_begin + extra
                           : (axis.input + axis.pad_begin + extra - reach) / axis.stride + 1;
  axis.output = std::max<int64_t>(axis.output, 1);
  return axis;
}

// `weights` is [groups, taps, a group's inputs, a group's outputs].
template <typename Number>
Number plain_chain(const ConvProblem& problem, const std::vector<Number>& weights,
                   Numerics numerics, int64_t pixel, int64_t channel) {
  const WindowAxis* axes[] = {&problem.window.width, &problem.window.height, &problem.window.depth};
  const int64_t taps = axes[0]->taps * axes[1]->taps * axes[2]->taps;
  const int64_t inputs = problem.input_channels / problem.groups;
  const int64_t outputs = problem.output_channels / problem.groups;
  const int64_t group = channel / outputs;
  Number sum = 0;
  for (int64_t tap = 0; tap < taps; ++tap) {
    int64_t source = 0, area = 1, place = pixel, rest = tap;
    bool is_inside = true;
    for (const WindowAxis* axis : axes) {
      const int64_t shift = rest % axis->taps * axis->dilation - axis->pad_begin;
      int64_t at = place % axis->output * axis->stride + shift;
      if (problem.transposed) {
        at = place % axis->output - shift;
        at = at % axis->stride == 0 ? at / axis->stride : -1;
      }
      is_inside = is_inside && at >= 0 && at < axis->input;
      source += at * area;
      area *= axis->input;
      place /= axis->output;
      rest /= axis->taps;
    }
    if (problem.transposed && !is_inside) continue;
    const int64_t first = (source + place * area) * problem.input_channels + group * inputs;
    for (int64_t k = 0; k < inputs; ++k) {
      const Number x = is_inside ? static_cast<const Number*>(problem.input)[first + k] : 0;
      const Number w = weights[((group * taps + tap) * inputs + k) * outputs + channel % outputs];
      if constexpr (std::is_same_v<Number, float>) {
        sum = link(numerics, sum, x, w);
      } else {
        sum += x * w;
      }
    }
  }
  sum += 0;
  return problem.bias == nullptr ? sum : sum + static_cast<const Number*>(problem.bias)[channel];
}

ConvProblem random_conv(Draws& draws, int seed) {
  ConvProblem problem{.transposed = seed % 4 == 3, .images = draws.between(1, 2), .groups = 1};
  int64_t inputs = draws.one_of<int64_t>({1, 2, 3, 5, 33});
  int64_t outputs = draws.one_of<int64_t>({1, 3, 8, 19, 66});
  if (seed % 5 == 0) problem.groups = draws.between(2, 3);
  if (seed % 5 >= 3) {
    problem.groups = draws.one_of<int64_t>({2, 7, 16, 21, 40, 70});
    inputs = outputs = 1;
  }
  const bool is_deep = seed % 50 == 1;
  if (is_deep) inputs = draws.one_of<int64_t>({130, 530});
  // Few channels on many pixels are computed plane by plane.
  const bool is_planar = seed % 7 == 2 && !is_deep;
  if (is_planar && problem.groups < 4) outputs = draws.one_of<int64_t>({1, 2, 3, 4, 8});
  if (is_planar) inputs = std::min<int64_t>(inputs, 5);
  problem.input_channels = problem.groups * inputs;
  problem.output_channels = problem.groups * outputs;
  const int64_t rank = is_deep ? 1 : draws.one_of<int64_t>({1, 2, 2, 2, 3});
  const int64_t longest = rank == 1 && !is_deep ? 220 : inputs * outputs == 1 || is_planar ? 40 : 9;
  problem.window.width = random_axis(draws, problem.transposed, longest);
  if (rank >= 2) problem.window.height = random_axis(draws, problem.transposed, rank == 3 ? 3 : 11);
  if (rank == 3) problem.window.depth = random_axis(draws, problem.transposed, 3);
  return problem;
}

template <typename Number>
void check_conv(int seed) {
  SCOPED_TRACE(seed);
  Draws draws(seed);
  ConvProblem problem = random_conv(draws, seed);
  const auto numbers = [&](int64_t count, bool has_zeros = false) {
    std::vector<float> values = draws.floats(count);
    if (has_zeros) thin_out(draws, values);
    return std::vector<Number>(values.begin(), values.end());
  };
  const auto& [z, y, x] = problem.window;
  const int64_t depth = z.taps * y.taps * x.taps * problem.input_channels / problem.groups;
  const int64_t columns = problem.output_channels / problem.groups;
  const auto input = numbers(problem.images * z.input * y.input * x.input * problem.input_channels,
                             draws.one_in(2));
  const auto weights = numbers(depth * problem.output_channels);
  const auto bias = numbers(problem.output_channels);
  problem.type = element_type_of<Number>();
  problem.input = input.data();
  problem.bias = draws.one_in(2) ? bias.data() : nullptr;
  std::vector<Number> expected;
  for (int64_t pixel = 0; pixel < problem.images * z.output * y.output * x.output; ++pixel) {
    for (int64_t channel = 0; channel < problem.output_channels; ++channel) {
      expected.push_back(plain_chain(problem, weights, numerics_for(seed), pixel, channel));
    }
  }
  std::vector<float> operand;
  if constexpr (std::is_same_v<Number, float>) {
    problem.weights_are_finite = are_finite(weights);
    problem.epilogue = random_epilogue(draws, problem.output_channels, operand, expected);
  }
  WeightView view{problem.type, weights.data(), problem.groups, depth * columns,
                  {depth},      {columns},      columns,        1};
  if (problem.is_depthwise()) {
    view = {problem.type, weights.data(), 1, 0, {depth}, {1}, problem.groups, depth};
  }
  expect_everywhere(numerics_for(seed), expected, [&](Kernels& kernels, Number* output) {
    const bool has_panels = problem.type == kFloat32 && !problem.is_depthwise();
    const Tensor packed =
        pack_panels(kernels, view, has_panels ? kernels.panel_width(columns) : view.columns);
    problem.weights = packed.data();
    problem.output = output;
    kernels.conv(problem);
  });
}

TEST(Conv, MatchesPlainChains) {
  for (int seed = 0; seed < 600 && !HasFailure(); ++seed) check_conv<float>(seed);
}

TEST(Conv, MatchesPlainChainsInFloat64) {
  for (int seed = 0; seed < 40 && !HasFailure(); ++seed) check_conv<double>(seed);
}

}  // namespace
}  // namespace isonnx::testing
