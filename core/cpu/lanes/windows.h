// Pooling and resampling, by vectors of channels.
#pragma once

#include "backend/problems.h"
#include "backend/window_taps.h"
#include "cpu/lanes/rows.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace lanes {

// The taps of one output pixel along depth, height and width.
struct TapBox {
  size_t counts[3];
  size_t strides[3];
};

template <Opcode kOpcode, class T>
void pool_pixel(const T* corner, const TapBox& box, size_t channels, T divisor, T* output) {
  for_vector_groups<T>(channels, [&](size_t at, auto access, auto group) ISONNX_INLINE_LAMBDA {
    Vector<T> results[group.kValue];
    for (Vector<T>& result : results) result = identity<kOpcode, T>();
    for (size_t z = 0; z < box.counts[0]; ++z) {
      for (size_t y = 0; y < box.counts[1]; ++y) {
        const T* tap = corner + z * box.strides[0] + y * box.strides[1] + at;
        ISONNX_KEEP_ROLLED
        for (size_t x = 0; x < box.counts[2]; ++x, tap += box.strides[2]) {
          ISONNX_UNROLL
          for (int j = 0; j < group.kValue; ++j) {
            results[j] = combine<kOpcode>(results[j], access.load(tap + j * kWidth<T>));
          }
        }
      }
    }
    ISONNX_UNROLL
    for (int j = 0; j < group.kValue; ++j) {
      if constexpr (kOpcode == Opcode::kAdd) results[j] = results[j] / Vector<T>(divisor);
      access.store(output + at + j * kWidth<T>, results[j]);
    }
  });
}

struct PixelRun {
  size_t count;
  size_t stride;  // Of the input.
  size_t channels;
};

// Adjacent pixels are one long pixel. If they have few channels, that pays even where those between
// the wanted ones are computed in vain.
template <class T>
ISONNX_INLINE void pool_run(void (*pool_one)(const T*, const TapBox&, size_t, T, T*),
                            const T* corner, const TapBox& box, PixelRun run, T divisor,
                            T* output) {
  const auto [count, stride, channels] = run;
  if (stride == 1 || count == 1) return pool_one(corner, box, count * channels, divisor, output);
  const size_t step = stride * channels;
  if (stride > 2 * kWidth<T> / channels) {
    for (size_t i = 0; i < count; ++i)
      pool_one(corner + i * step, box, channels, divisor, output + i * channels);
    return;
  }
  T all[32 * kWidth<T>];
  const size_t most = 32 * kWidth<T> / step;
  for (size_t first = 0; first < count; first += most) {
    const size_t pixels = smaller(most, count - first);
    pool_one(corner + first * step, box, (pixels - 1) * step + channels, divisor, all);
    ISONNX_KEEP_ROLLED
    for (size_t c = 0; c < channels; ++c) {
      ISONNX_KEEP_ROLLED
      for (size_t i = 0; i < pixels; ++i) output[(first + i) * channels + c] = all[i * step + c];
    }
  }
}

template <class T>
void pool(const PoolProblem& problem, size_t first, size_t end) {
  const WindowAxis* axes[] = {&problem.window.depth, &problem.window.height, &problem.window.width};
  const auto channels = static_cast<size_t>(problem.channels);
  TapBox box;
  size_t pitches[3];
  size_t position[3];
  size_t image = first;
  size_t image_size = channels;
  for (int i = 2; i >= 0; --i) {
    pitches[i] = image_size;
    box.strides[i] = image_size * static_cast<size_t>(smaller(axes[i]->dilation, axes[i]->input));
    image_size *= static_cast<size_t>(axes[i]->input);
    position[i] = image % static_cast<size_t>(axes[i]->output);
    image /= static_cast<size_t>(axes[i]->output);
  }
  size_t offsets[3];
  double divisors[3];
  const int64_t last_start =
      axes[2]->input + axes[2]->pad_begin - 1 - (axes[2]->taps - 1) * axes[2]->dilation;
  const int64_t whole_windows = last_start / axes[2]->stride + 1;
  int moved = 0;  // The outermost axis along which the window has just moved.
  for (size_t pixel = first; pixel < end; ++pixel) {
    ISONNX_KEEP_ROLLED
    for (int i = moved; i < 3; ++i) {
      const auto at = static_cast<int64_t>(position[i]);
      TapRange taps = taps_in_input(*axes[i], at);
      box.counts[i] = static_cast<size_t>(taps.count);
      offsets[i] = static_cast<size_t>(taps.first) * pitches[i];
      if (problem.pooling == Pooling::kAverageWithPadding)
        taps = taps_in_padded_input(*axes[i], at);
      divisors[i] = static_cast<double>(taps.count);
    }
    const T* corner = static_cast<const T*>(problem.input) + image * image_size + offsets[0] +
                      offsets[1] + offsets[2];
    T* output = static_cast<T*>(problem.output) + pixel * channels;
    // Up to the last whole window, pixels differ only in where they start.
    const WindowAxis& width = *axes[2];
    const auto x = static_cast<int64_t>(position[2]);
    const bool is_whole = box.counts[2] == static_cast<size_t>(width.taps);
    const size_t run =
        is_whole
            ? smaller(static_cast<size_t>(smaller(whole_windows, width.output) - x), end - pixel)
            : 1;
    const auto divisor = static_cast<T>(divisors[0] * divisors[1] * divisors[2]);
    pool_run(problem.pooling == Pooling::kMax ? pool_pixel<Opcode::kMax, T>
                                              : pool_pixel<Opcode::kAdd, T>,
             corner, box, {run, static_cast<size_t>(width.stride), channels}, divisor, output);
    pixel += run - 1;
    position[2] += run - 1;
    for (moved = 2; ++position[moved] == static_cast<size_t>(axes[moved]->output); --moved) {
      position[moved] = 0;
      if (moved > 0) continue;
      ++image;
      break;
    }
  }
}

template <class T>
void resample(const ResampleProblem& problem, size_t first, size_t end) {
  const auto inner = static_cast<size_t>(problem.split.inner);
  const auto taps = static_cast<size_t>(problem.taps);
  const auto output_length = static_cast<size_t>(problem.output_length);
  const size_t slab = static_cast<size_t>(problem.split.length) * inner;
  const T* input = static_cast<const T*>(problem.input) + first / output_length * slab;
  T* output = static_cast<T*>(problem.output) + first * inner;
  size_t i = first % output_length;
  for (size_t item = first; item < end; ++item, output += inner) {
    const int32_t* indices = problem.indices + i * taps;
    const T* weights = static_cast<const T*>(problem.weights) + i * taps;
    // Adding the first product to -0 gives that product.
    if (inner == 1) {
      T sum = -T{0};
      ISONNX_KEEP_ROLLED
      for (size_t t = 0; t < taps; ++t) sum += weights[t] * input[indices[t]];
      *output = sum;
    } else {
      for_vector_groups<T>(inner, [&](size_t at, auto access, auto group) ISONNX_INLINE_LAMBDA {
        Vector<T> sums[group.kValue];
        for (Vector<T>& sum : sums) sum = -T{0};
        ISONNX_KEEP_ROLLED
        for (size_t t = 0; t < taps; ++t) {
          const T* row = input + static_cast<size_t>(indices[t]) * inner + at;
          ISONNX_UNROLL
          for (int j = 0; j < group.kValue; ++j) {
            sums[j] += Vector<T>(weights[t]) * access.load(row + j * kWidth<T>);
          }
        }
        ISONNX_UNROLL
        for (int j = 0; j < group.kValue; ++j) access.store(output + at + j * kWidth<T>, sums[j]);
      });
    }
    if (++i == output_length) {
      i = 0;
      input += slab;
    }
  }
}

}  // namespace lanes
}  // namespace ISONNX_ISA
}  // namespace isonnx
