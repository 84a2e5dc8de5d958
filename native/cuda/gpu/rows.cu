// Softmax and normalization. A warp takes a row, and a lane touches only its own elements, so the
// output may be the input.
#include "gpu/warp.cuh"
#include "launches.h"
#include "math/functions.h"

namespace isonnx::cuda {
namespace {

template <class T>
struct Softmax {
  SoftmaxProblem problem;

  ISONNX_DEVICE void operator()(int64_t item) const {
    const int64_t length = problem.length;
    const T* x = static_cast<const T*>(problem.input) + item / kWarpSize * length;
    T* y = static_cast<T*>(problem.output) + item / kWarpSize * length;

    const T peak = combine_terms(
        0, length, static_cast<T>(-INFINITY), [&](int64_t i) { return x[i]; },
        [](T a, T b) { return simd::maximum(a, b); });
    const T sum = warp_sum<T>(length, [&](int64_t i) {
      const T shifted = x[i] - peak;
      const T power = math::exp(shifted);
      y[i] = problem.logarithm ? shifted : power;
      return power;
    });
    const T adjustment = problem.logarithm ? math::log(sum) : 1 / sum;
    for (int64_t i = lane_index(); i < length; i += kWarpSize) {
      y[i] = problem.logarithm ? y[i] - adjustment : y[i] * adjustment;
    }
  }
};

template <class T>
struct Normalize {
  NormalizeProblem problem;

  ISONNX_DEVICE void operator()(int64_t item) const {
    const int64_t row = item / kWarpSize;
    const int64_t length = problem.length;
    const T* x = static_cast<const T*>(problem.input) + row * length;
    T* y = static_cast<T*>(problem.output) + row * length;
    const auto* scale = static_cast<const T*>(problem.scale);
    const auto* bias = static_cast<const T*>(problem.bias);
    const auto count = static_cast<T>(length);

    const T mean =
        problem.centered ? warp_sum<T>(length, [&](int64_t i) { return x[i]; }) / count : 0;
    const T squares = warp_sum<T>(length, [&](int64_t i) { return (x[i] - mean) * (x[i] - mean); });
    const T inverse = 1 / simd::sqrt(squares / count + problem.epsilon);
    for (int64_t i = lane_index(); i < length; i += kWarpSize) {
      T value = (x[i] - mean) * inverse;
      if (scale) value *= scale[i];
      if (bias) value += bias[i];
      y[i] = value;
    }
    if (lane_index() != 0) return;
    if (problem.means) static_cast<T*>(problem.means)[row] = mean;
    if (problem.inverse_deviations) static_cast<T*>(problem.inverse_deviations)[row] = inverse;
  }
};

}  // namespace

void softmax(Stream& stream, const SoftmaxProblem& problem) {
  if (problem.length == 0) return;
  with_type<float, double>(problem.type, [&]<class T>(T) {
    launch_items(stream, problem.rows * kWarpSize, Softmax<T>{problem});
  });
}

void normalize(Stream& stream, const NormalizeProblem& problem) {
  if (problem.length == 0 && !problem.means && !problem.inverse_deviations) return;
  with_type<float, double>(problem.type, [&]<class T>(T) {
    launch_items(stream, problem.rows * kWarpSize, Normalize<T>{problem});
  });
}

}  // namespace isonnx::cuda
