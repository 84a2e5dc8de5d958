// Softmax and normalization. Each pass covers a few rows before the next begins, so that the long
// chains of short rows overlap.
#pragma once

#include "cpu/lanes/sums.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace lanes {

inline constexpr size_t kMaxRowsAtOnce = 8;

ISONNX_INLINE size_t rows_at_once(size_t length) { return length <= 512 ? kMaxRowsAtOnce : 1; }

template <class T, class Function>
ISONNX_INLINE void map_row(const T* source, T* target, size_t length, const Function& function) {
  size_t done = 0;
  if constexpr (kInterleaves<T>) done = map_interleaved(source, target, length, function);
  for_vectors<T>(done, length, [&](size_t i, auto access) ISONNX_INLINE_LAMBDA {
    access.store(target + i, function(access.load(source + i)));
  });
}

// Passes over NaN and may give either zero. Neither shows in a softmax: a NaN reaches the sum by
// itself, and a row with both zeros has no result that is exactly x - maximum.
template <class T>
ISONNX_INLINE T largest_number(const T* row, size_t length) {
  const auto larger = [](auto a, auto b) ISONNX_INLINE_LAMBDA { return simd::at_least(a, b); };
  return fold_row(row, length, identity<Opcode::kMax, T>(), larger, kUnchanged);
}

template <class V>
[[gnu::noinline]] V outlined_exp(V x) {
  return math::exp_nonpositive(x);
}

template <class T>
void log_softmax_row(const T* input, T* output, size_t length, T largest) {
  using V = Vector<T>;
  const T sum = sum_row(input, length, [=](V x) { return outlined_exp(x - V(largest)); });
  const V logarithm = math::log(sum);
  map_row(input, output, length, [&](V x) { return (x - V(largest)) - logarithm; });
}

template <class T>
void softmax(const SoftmaxProblem& problem, size_t first_row, size_t end_row) {
  using V = Vector<T>;
  const auto length = static_cast<size_t>(problem.length);
  for (size_t first = first_row; first < end_row; first += rows_at_once(length)) {
    const size_t rows = smaller(rows_at_once(length), end_row - first);
    const T* input = static_cast<const T*>(problem.input) + first * length;
    T* output = static_cast<T*>(problem.output) + first * length;
    T scalars[kMaxRowsAtOnce];
    ISONNX_KEEP_ROLLED
    for (size_t row = 0; row < rows; ++row) {
      scalars[row] = largest_number(input + row * length, length);
    }
    ISONNX_KEEP_ROLLED
    for (size_t row = 0; row < rows; ++row) {
      if (problem.logarithm) {
        log_softmax_row(input + row * length, output + row * length, length, scalars[row]);
        continue;
      }
      const V largest = scalars[row];
      map_row(input + row * length, output + row * length, length,
              [&](V x) ISONNX_INLINE_LAMBDA { return math::exp_nonpositive(x - largest); });
    }
    if (problem.logarithm) continue;
    ISONNX_KEEP_ROLLED
    for (size_t row = 0; row < rows; ++row) {
      scalars[row] = 1 / sum_row(output + row * length, length, kUnchanged);
    }
    ISONNX_KEEP_ROLLED
    for (size_t row = 0; row < rows; ++row) {
      const V factor = scalars[row];
      T* values = output + row * length;
      for_vector_groups<T>(length, [&](size_t at, auto access, auto group) ISONNX_INLINE_LAMBDA {
        ISONNX_UNROLL
        for (int j = 0; j < group.kValue; ++j) {
          T* vector = values + at + j * kWidth<T>;
          access.store(vector, access.load(vector) * factor);
        }
      });
    }
  }
}

template <class T>
void normalize(const NormalizeProblem& problem, size_t first_row, size_t end_row) {
  using V = Vector<T>;
  const auto length = static_cast<size_t>(problem.length);
  const auto count = static_cast<T>(problem.length);
  const T* scale = static_cast<const T*>(problem.scale);
  const T* bias = static_cast<const T*>(problem.bias);
  for (size_t first = first_row; first < end_row; first += rows_at_once(length)) {
    const size_t rows = smaller(rows_at_once(length), end_row - first);
    const T* input = static_cast<const T*>(problem.input) + first * length;
    T* output = static_cast<T*>(problem.output) + first * length;
    T means[kMaxRowsAtOnce] = {};
    T factors[kMaxRowsAtOnce];
    ISONNX_KEEP_ROLLED
    for (size_t row = 0; row < rows; ++row) {
      if (problem.centered) means[row] = sum_row(input + row * length, length, kUnchanged) / count;
    }
    ISONNX_KEEP_ROLLED
    for (size_t row = 0; row < rows; ++row) {
      const auto square = [mean = means[row]](V x) { return (x - V(mean)) * (x - V(mean)); };
      const T variance = sum_row(input + row * length, length, square) / count;
      factors[row] = 1 / simd::sqrt(variance + static_cast<T>(problem.epsilon));
    }
    ISONNX_KEEP_ROLLED
    for (size_t row = 0; row < rows; ++row, input += length, output += length) {
      const V mean = means[row];
      const V factor = factors[row];
      for_vector_groups<T>(length, [&](size_t at, auto access, auto group) ISONNX_INLINE_LAMBDA {
        V y[group.kValue];
        const auto each = [&](const auto& body) ISONNX_INLINE_LAMBDA {
          ISONNX_UNROLL
          for (int j = 0; j < group.kValue; ++j) body(y[j], at + j * kWidth<T>);
        };
        each([&](V& x, size_t i) { x = (access.load(input + i) - mean) * factor; });
        if (scale != nullptr) each([&](V& x, size_t i) { x = x * access.load(scale + i); });
        if (bias != nullptr) each([&](V& x, size_t i) { x = x + access.load(bias + i); });
        each([&](V& x, size_t i) { access.store(output + i, x); });
      });
      if (problem.means != nullptr) static_cast<T*>(problem.means)[first + row] = means[row];
      if (problem.inverse_deviations != nullptr) {
        static_cast<T*>(problem.inverse_deviations)[first + row] = factors[row];
      }
    }
  }
}

}  // namespace lanes
}  // namespace ISONNX_ISA
}  // namespace isonnx
