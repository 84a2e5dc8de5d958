// What happens to a dot product after its chain: + 0, the bias, the epilogue and the store.
#pragma once

#include <cstdint>
#include <type_traits>

#include "epilogue.h"
#include "gpu/indexing.cuh"
#include "simd/scalar.h"

namespace isonnx::cuda {

// One link of a chain. Integers are unsigned here, so that they wrap.
template <bool kFused, class T>
ISONNX_DEVICE T multiply_add(T a, T b, T sum) {
  if constexpr (kFused) {
    return simd::fma(a, b, sum);
  } else {
    return sum + a * b;
  }
}

template <bool kFused, class T, int kRun>
ISONNX_DEVICE void add_products(Run<T, kRun>& sums, T a, const Run<T, kRun>& b) {
#pragma unroll
  for (int i = 0; i < kRun; ++i) sums[i] = multiply_add<kFused>(a, b[i], sums[i]);
}

template <class T>
struct Finish {
  T* output;
  int64_t output_columns;
  const T* bias;
  EpilogueSteps epilogue;
  bool has_whole_runs;  // Runs of four columns are aligned everywhere, and none is cut short.

  // `columns` are those of one group, of which the output may have several side by side.
  static Finish of(void* output, int64_t output_columns, int64_t columns, const void* bias,
                   const EpilogueSteps& epilogue) {
    constexpr size_t kRunBytes = alignof(Run<T, 4>);
    bool whole = columns % 4 == 0 && is_aligned(output, kRunBytes) && is_aligned(bias, kRunBytes);
    for (const EpilogueStep& step : epilogue.steps) {
      const Epilogue::Input& input = step.input;
      if (input.column_stride == 0) continue;
      whole = whole && is_aligned(input.data, kRunBytes) && input.row_stride % 4 == 0;
    }
    return {static_cast<T*>(output), output_columns, static_cast<const T*>(bias), epilogue, whole};
  }

  // Finishes the first `rows` by `columns` of a patch that starts at (row, column) of the output.
  template <int kRows, int kRun>
  ISONNX_DEVICE void operator()(Run<T, kRun> (&patch)[kRows], int64_t row, int64_t column, int rows,
                                int columns) const {
    const Run<T, kRun> biases = bias ? load<kRun>(bias + column, 1, columns) : Run<T, kRun>{};
#pragma unroll
    for (int i = 0; i < kRows * kRun; ++i) {
      T& sum = patch[i / kRun][i % kRun];
      sum = (sum + T{0}) + biases[i % kRun];
    }
    if constexpr (std::is_same_v<T, float>) run_epilogue(patch, row, column, rows, columns);
    store(patch, row, column, rows, columns);
  }

  template <int kRun>
  ISONNX_DEVICE Run<T, kRun> load(const T* source, int64_t stride, int columns) const {
    if (has_whole_runs && stride != 0) return Run<T, kRun>::load(source);
    Run<T, kRun> run;
#pragma unroll
    for (int i = 0; i < kRun; ++i) run[i] = source[stride != 0 && i < columns ? i : 0];
    return run;
  }

  template <int kRows, int kRun>
  ISONNX_DEVICE void store(const Run<T, kRun> (&patch)[kRows], int64_t row, int64_t column,
                           int rows, int columns) const {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      if (i >= rows) break;
      T* target = output + (row + i) * output_columns + column;
      if (has_whole_runs) {
        patch[i].store(target);
        continue;
      }
#pragma unroll
      for (int j = 0; j < kRun; ++j) {
        if (j < columns) target[j] = patch[i][j];
      }
    }
  }

  template <int kRows, int kRun, class Operation>
  static ISONNX_DEVICE void combine(Run<T, kRun> (&patch)[kRows],
                                    const Run<T, kRun> (&other)[kRows], Operation operation) {
#pragma unroll
    for (int i = 0; i < kRows * kRun; ++i) {
      T& value = patch[i / kRun][i % kRun];
      value = operation(value, other[i / kRun][i % kRun]);
    }
  }

  template <int kRows, int kRun>
  ISONNX_DEVICE void run_epilogue(Run<T, kRun> (&patch)[kRows], int64_t row, int64_t column,
                                  int rows, int columns) const {
    using Action = EpilogueStep::Action;
    using Source = EpilogueStep::Source;
    Run<T, kRun> saved[kRows] = {};
#pragma unroll 1
    for (int index = 0; index < epilogue.count; ++index) {
      const EpilogueStep& step = epilogue.steps[index];
      if (step.saves) combine(saved, patch, [](T, T value) { return value; });
      Run<T, kRun> other[kRows];
      if (step.source == Source::kInput) {
        const Epilogue::Input& input = step.input;
        const T* first = input.data + row * input.row_stride + column * input.column_stride;
#pragma unroll
        for (int i = 0; i < kRows; ++i) {
          other[i] = load<kRun>(first + (i < rows ? i : 0) * input.row_stride, input.column_stride,
                                columns);
        }
      } else {
#pragma unroll
        for (int i = 0; i < kRows; ++i) {
          other[i] = step.source == Source::kSaved ? saved[i] : Run<T, kRun>::of(step.constant);
        }
      }
      switch (step.action) {
        case Action::kAdd: combine(patch, other, [](T a, T b) { return a + b; }); break;
        case Action::kSubtract: combine(patch, other, [](T a, T b) { return a - b; }); break;
        case Action::kSubtractFrom: combine(patch, other, [](T a, T b) { return b - a; }); break;
        case Action::kMultiply: combine(patch, other, [](T a, T b) { return a * b; }); break;
        case Action::kDivide: combine(patch, other, [](T a, T b) { return a / b; }); break;
        case Action::kMaximum:
          combine(patch, other, [](T a, T b) { return simd::maximum(a, b); });
          break;
        case Action::kMinimum:
          combine(patch, other, [](T a, T b) { return simd::minimum(a, b); });
          break;
        case Action::kRelu: combine(patch, other, [](T a, T) { return a <= 0 ? 0.0f : a; }); break;
      }
    }
  }
};

}  // namespace isonnx::cuda
