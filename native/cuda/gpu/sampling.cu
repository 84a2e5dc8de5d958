// Pooling and interpolation, with a thread for each output or run of channels.
#include "backend/window_taps.h"
#include "gpu/windows.cuh"
#include "launches.h"
#include "simd/scalar.h"

namespace isonnx::cuda {
namespace {

template <class T, int kRun>
struct Pool {
  using Values = Run<T, kRun>;
  PoolProblem problem;

  ISONNX_DEVICE void operator()(int64_t item) const {
    const Window& window = problem.window;
    int64_t index = item;
    const int64_t channel = take_coordinate(index, problem.channels / kRun) * kRun;
    const Pixel pixel = Pixel::at(index, window);
    const TapRange zs = taps_in_input(window.depth, pixel.z);
    const TapRange ys = taps_in_input(window.height, pixel.y);
    const TapRange xs = taps_in_input(window.width, pixel.x);

    const bool is_max = problem.pooling == Pooling::kMax;
    Values totals = Values::of(is_max ? static_cast<T>(-INFINITY) : T{0});
#pragma unroll 1
    for (int64_t z = 0; z < zs.count; ++z) {
#pragma unroll 1
      for (int64_t y = 0; y < ys.count; ++y) {
        const int64_t first = input_index(window, pixel.image, zs.first + z * window.depth.dilation,
                                          ys.first + y * window.height.dilation, xs.first);
        const T* row = static_cast<const T*>(problem.input) + first * problem.channels + channel;
#pragma unroll 1
        for (int64_t x = 0; x < xs.count; ++x) {
          const Values values = Values::load(row + x * window.width.dilation * problem.channels);
#pragma unroll
          for (int i = 0; i < kRun; ++i) {
            totals[i] = is_max ? simd::maximum(totals[i], values[i]) : totals[i] + values[i];
          }
        }
      }
    }
    if (!is_max) {
      const int64_t count = problem.pooling == Pooling::kAverage
                                ? zs.count * ys.count * xs.count
                                : taps_in_padded_input(window.depth, pixel.z).count *
                                      taps_in_padded_input(window.height, pixel.y).count *
                                      taps_in_padded_input(window.width, pixel.x).count;
#pragma unroll
      for (int i = 0; i < kRun; ++i) totals[i] /= static_cast<T>(count);
    }
    totals.store(static_cast<T*>(problem.output) + item * kRun);
  }
};

template <class T>
struct Resample {
  ResampleProblem problem;

  ISONNX_DEVICE void operator()(int64_t item) const {
    const AxisSplit& split = problem.split;
    int64_t outer = item;
    const int64_t column = take_coordinate(outer, split.inner);
    const int64_t first_tap = take_coordinate(outer, problem.output_length) * problem.taps;
    const T* x = static_cast<const T*>(problem.input) + outer * split.length * split.inner + column;
    const auto* weights = static_cast<const T*>(problem.weights);
    T sum = 0;
#pragma unroll 2
    for (int64_t tap = first_tap; tap < first_tap + problem.taps; ++tap) {
      const T product = weights[tap] * x[problem.indices[tap] * split.inner];
      sum = tap == first_tap ? product : sum + product;
    }
    static_cast<T*>(problem.output)[item] = sum;
  }
};

}  // namespace

void pool(Stream& stream, const PoolProblem& problem) {
  const int64_t outputs = problem.images * outputs_of(problem.window) * problem.channels;
  if (problem.type == ElementType::kFloat32 && problem.channels % 4 == 0 &&
      is_aligned(problem.input, 16) && is_aligned(problem.output, 16)) {
    return launch_items(stream, outputs / 4, Pool<float, 4>{problem});
  }
  with_type<float, double>(problem.type,
                           [&]<class T>(T) { launch_items(stream, outputs, Pool<T, 1>{problem}); });
}

void resample(Stream& stream, const ResampleProblem& problem) {
  const int64_t outputs = problem.split.outer * problem.output_length * problem.split.inner;
  with_type<float, double>(
      problem.type, [&]<class T>(T) { launch_items(stream, outputs, Resample<T>{problem}); });
}

}  // namespace isonnx::cuda
