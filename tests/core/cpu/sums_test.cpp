// Reductions, softmax, normalization, pooling and resampling against the orders of docs/numerics.
#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "cpu/lane_sweep.h"
#include "math/functions.h"

namespace isonnx::testing {
namespace {

template <typename T>
T plain_sum(std::span<const T> values) {
  constexpr size_t kChunk = 65536;
  if (values.size() > kChunk) {
    std::vector<T> sums;
    for (size_t first = 0; first < values.size(); first += kChunk) {
      sums.push_back(plain_sum(values.subspan(first, std::min(kChunk, values.size() - first))));
    }
    return plain_sum<T>(sums);
  }
  T partials[32] = {};
  for (size_t i = 0; i < values.size(); ++i) partials[i % 32] += values[i];
  for (int half = 16; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) partials[i] += partials[i + half];
  }
  return partials[0];
}

template <typename T>
T plain_reduction(Reduction reduction, const std::vector<T>& values) {
  using Limits = std::numeric_limits<T>;
  if (reduction == Reduction::kSum) return plain_sum<T>(values);
  if (reduction == Reduction::kMean) {
    if (!Limits::has_quiet_NaN && values.empty()) return 0;
    return plain_sum<T>(values) / static_cast<T>(values.size());
  }
  T product = 1;
  T largest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  T least = Limits::has_infinity ? Limits::infinity() : Limits::max();
  for (const T value : values) {
    product *= value;
    largest = plain_maximum(largest, value);
    least = plain_minimum(least, value);
  }
  if (reduction == Reduction::kProduct) return product;
  return reduction == Reduction::kMax ? largest : least;
}

// Special values would hide the order of most long sums, so most problems have none.
int64_t draw_special_odds(Draws& draws) { return draws.one_of<int64_t>({0, 0, 0, 1, 300}); }

template <typename T>
void check_reduction(Draws& draws) {
  const auto reduction = static_cast<Reduction>(draws.below(5));
  AxisSplit split{1 + draws.below(3), draws.length() - 1,
                  draws.one_in(3) ? 1 : draws.length() % 600 + 1};
  if (split.length * split.inner > 100000) split.length %= 300;
  if (draws.one_in(25))
    split = {2, 65536 * (1 + draws.below(2)) + draws.below(70), 1 + draws.below(2)};
  const Tensor x =
      draws.numbers<T>({split.outer, split.length, split.inner}, draw_special_odds(draws));
  Tensor expected(x.type(), {split.outer, split.inner});
  std::vector<T> values(split.length);
  for (int64_t at = 0; at < expected.size(); ++at) {
    const T* first = x.data<T>() + at / split.inner * split.length * split.inner + at % split.inner;
    for (int64_t i = 0; i < split.length; ++i) values[i] = first[i * split.inner];
    expected.data<T>()[at] = plain_reduction(reduction, values);
  }
  expect_everywhere(expected, [&](Kernels& kernels, Tensor& y) {
    kernels.reduce({reduction, x.type(), split, x.data(), y.data()});
  });
}

TEST(Reductions, Float32) { sweep(300, check_reduction<float>); }
TEST(Reductions, Float64) { sweep(60, check_reduction<double>); }
TEST(Reductions, Uint64) { sweep(40, check_reduction<uint64_t>); }

Shape draw_rows(Draws& draws) {
  if (draws.one_in(40)) return {2, 70000 + draws.below(9)};
  return {1 + draws.below(20), draws.length()};
}

template <typename T>
void check_softmax(Draws& draws) {
  const Tensor x = draws.numbers<T>(draw_rows(draws), draw_special_odds(draws));
  const int64_t length = x.shape()[1];
  const bool logarithm = draws.one_in(3);
  Tensor expected = x.clone();
  for (int64_t first = 0; first < x.size(); first += length) {
    T* row = expected.data<T>() + first;
    std::vector<T> terms(row, row + length);
    const T largest = plain_reduction(Reduction::kMax, terms);
    for (T& term : terms) term = math::exp(term - largest);
    const T sum = plain_sum<T>(terms);
    for (int64_t i = 0; i < length; ++i) {
      row[i] = logarithm ? (row[i] - largest) - math::log(sum) : terms[i] * (1 / sum);
    }
  }
  expect_everywhere(expected, [&](Kernels& kernels, Tensor& y) {
    y = x.clone();
    kernels.softmax({x.type(), x.shape()[0], length, logarithm, y.data(), y.data()});
  });
}

TEST(SoftmaxKernel, Float32) { sweep(150, check_softmax<float>); }
TEST(SoftmaxKernel, Float64) { sweep(30, check_softmax<double>); }

template <typename T>
void check_normalization(Draws& draws) {
  const Tensor x = draws.numbers<T>(draw_rows(draws), draw_special_odds(draws));
  const int64_t length = x.shape()[1];
  const Tensor parameters = draws.numbers<T>({2, length}, 0);
  const T* scale = draws.one_in(4) ? nullptr : parameters.data<T>();
  const T* bias = draws.one_in(3) ? nullptr : parameters.data<T>() + length;
  const bool centered = !draws.one_in(3);
  constexpr float kEpsilon = 1e-5f;
  Tensor expected = x.clone();
  for (int64_t first = 0; first < x.size(); first += length) {
    T* row = expected.data<T>() + first;
    std::vector<T> terms(row, row + length);
    const T mean = centered ? plain_reduction(Reduction::kMean, terms) : 0;
    for (T& term : terms) term = (term - mean) * (term - mean);
    const T factor = 1 / std::sqrt(plain_reduction(Reduction::kMean, terms) + kEpsilon);
    for (int64_t i = 0; i < length; ++i) {
      row[i] = (row[i] - mean) * factor;
      if (scale != nullptr) row[i] *= scale[i];
      if (bias != nullptr) row[i] += bias[i];
    }
  }
  expect_everywhere(expected, [&](Kernels& kernels, Tensor& y) {
    y = x.clone();
    kernels.normalize(
        {x.type(), x.shape()[0], length, centered, kEpsilon, y.data(), scale, bias, y.data()});
  });
}

TEST(NormalizeKernel, Float32) { sweep(150, check_normalization<float>); }
TEST(NormalizeKernel, Float64) { sweep(30, check_normalization<double>); }

WindowAxis draw_axis(Draws& draws) {
  if (draws.one_in(3)) return {};
  WindowAxis axis{1 + draws.below(7), 0,
                  1 + draws.below(3), 1 + draws.below(3),
                  1 + draws.below(2), draws.below(3),
                  draws.below(3)};
  const int64_t room = axis.input + axis.pad_begin + axis.pad_end - (axis.taps - 1) * axis.dilation;
  axis.output = std::max<int64_t>(divide_up(room, axis.stride), 1) + draws.below(2);
  return axis;
}

// `at` counts the output's elements.
template <typename T>
T plain_pooling(const PoolProblem& problem, int64_t at) {
  const WindowAxis axes[] = {problem.window.depth, problem.window.height, problem.window.width};
  const Shape outputs{problem.images, axes[0].output, axes[1].output, axes[2].output,
                      problem.channels};
  const Shape taps{axes[0].taps, axes[1].taps, axes[2].taps};
  const auto coordinate = [](int64_t index, const Shape& shape, size_t axis) {
    return index / dense_strides(shape)[axis] % shape[axis];
  };
  T result = problem.pooling == Pooling::kMax ? -INFINITY : 0;
  int counted = 0;
  for (int64_t tap = 0; tap < element_count(taps); ++tap) {
    int64_t pixel = coordinate(at, outputs, 0);
    bool is_inside = true;
    bool is_within_padding = true;
    for (size_t i = 0; i < 3; ++i) {
      const int64_t place = coordinate(at, outputs, i + 1) * axes[i].stride +
                            coordinate(tap, taps, i) * axes[i].dilation - axes[i].pad_begin;
      is_inside = is_inside && place >= 0 && place < axes[i].input;
      is_within_padding = is_within_padding && place < axes[i].input + axes[i].pad_end;
      pixel = pixel * axes[i].input + place;
    }
    if (problem.pooling == Pooling::kAverage ? is_inside : is_within_padding) ++counted;
    if (!is_inside) continue;
    const T value =
        static_cast<const T*>(problem.input)[pixel * problem.channels + at % problem.channels];
    result = problem.pooling == Pooling::kMax ? plain_maximum(result, value) : result + value;
  }
  return problem.pooling == Pooling::kMax ? result : result / static_cast<T>(counted);
}

template <typename T>
void check_pooling(Draws& draws) {
  PoolProblem problem{static_cast<Pooling>(draws.below(3)),
                      element_type_of<T>(),
                      1 + draws.below(2),
                      draws.length() % 80 + 1,
                      {draw_axis(draws), draw_axis(draws), draw_axis(draws)}};
  const auto& [depth, height, width] = problem.window;
  const Tensor x =
      draws.numbers<T>({problem.images, depth.input, height.input, width.input, problem.channels},
                       draw_special_odds(draws));
  problem.input = x.data();
  Tensor expected(x.type(),
                  {problem.images, depth.output, height.output, width.output, problem.channels});
  for (int64_t at = 0; at < expected.size(); ++at)
    expected.data<T>()[at] = plain_pooling<T>(problem, at);
  expect_everywhere(expected, [&](Kernels& kernels, Tensor& y) {
    problem.output = y.data();
    kernels.pool(problem);
  });
}

TEST(PoolKernel, Float32) { sweep(120, check_pooling<float>); }
TEST(PoolKernel, Float64) { sweep(20, check_pooling<double>); }

template <typename T>
void check_resampling(Draws& draws) {
  const AxisSplit split{1 + draws.below(3), 1 + draws.below(9),
                        draws.one_in(3) ? 1 : draws.length()};
  const int64_t outputs = 1 + draws.below(12);
  const int64_t taps = 1 + draws.below(4);
  const Tensor x =
      draws.numbers<T>({split.outer, split.length, split.inner}, draw_special_odds(draws));
  const Tensor weights = draws.numbers<T>({outputs, taps}, 20);
  std::vector<int32_t> indices(outputs * taps);
  for (int32_t& index : indices) index = static_cast<int32_t>(draws.below(split.length));
  Tensor expected(x.type(), {split.outer, outputs, split.inner});
  for (int64_t at = 0; at < expected.size(); ++at) {
    const T* column =
        x.data<T>() + at / split.inner / outputs * split.length * split.inner + at % split.inner;
    const int64_t first = at / split.inner % outputs * taps;
    T& sum = expected.data<T>()[at];
    for (int64_t t = first; t < first + taps; ++t) {
      const T product = weights.data<T>()[t] * column[indices[t] * split.inner];
      sum = t == first ? product : sum + product;
    }
  }
  expect_everywhere(expected, [&](Kernels& kernels, Tensor& y) {
    kernels.resample(
        {x.type(), split, outputs, taps, indices.data(), weights.data(), x.data(), y.data()});
  });
}

TEST(ResampleKernel, Float32) { sweep(80, check_resampling<float>); }
TEST(ResampleKernel, Float64) { sweep(20, check_resampling<double>); }

}  // namespace
}  // namespace isonnx::testing
