#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "cpu/product_sweep.h"
#include "ops/elementwise/expression.h"

namespace isonnx::testing {

inline const Program kAddOperand = sum_of_two();

struct Clamp {
  float low;
  float high;
  Program program = make_program<1>(ElementType::kFloat32, [&](Expression x) {
    const Expression raised = x.apply(Opcode::kMax, low);
    return std::isinf(high) ? raised : raised.apply(Opcode::kMin, high);
  });
};
inline const Clamp kClamps[] = {{0, INFINITY}, {0, 0.75f}, {-0.5f, 0.25f}};

// A batch of matrices that are stored by rows, by columns, or with gaps both ways.
inline Matrices random_matrices(Draws& draws, int64_t batches, int64_t rows, int64_t columns,
                                std::vector<float>& storage) {
  const int64_t gap = draws.one_of<int64_t>({0, 0, 3});
  Matrices matrices{nullptr, columns + gap, 1};
  if (draws.one_in(3)) matrices = {nullptr, 1, rows + gap};
  if (draws.one_in(8)) matrices = {nullptr, 2 * columns + gap, 2};
  const int64_t size = rows * columns == 0 ? 0
                                           : (rows - 1) * matrices.row_stride +
                                                 (columns - 1) * matrices.column_stride + 1;
  matrices.batch_strides = {draws.one_in(4) ? 0 : size};
  storage = draws.floats(batches * size);
  matrices.data = storage.data();
  return matrices;
}

inline float element(const Matrices& matrices, int64_t batch, int64_t row, int64_t column) {
  return static_cast<const float*>(
      matrices.data)[batch * matrices.batch_strides[0] + row * matrices.row_stride +
                     column * matrices.column_stride];
}

inline std::vector<float> plain_gemm(const GemmProblem& problem, Numerics numerics) {
  std::vector<float> output;
  for (int64_t batch = 0; batch < problem.batch[0]; ++batch) {
    for (int64_t i = 0; i < problem.rows * problem.columns; ++i) {
      const int64_t column = i % problem.columns;
      float sum = 0;
      for (int64_t k = 0; k < problem.depth; ++k) {
        sum = link(numerics, sum, element(problem.a, batch, i / problem.columns, k),
                   element(problem.b, batch, k, column));
      }
      sum += 0.0f;
      if (problem.bias != nullptr) sum += static_cast<const float*>(problem.bias)[column];
      output.push_back(sum);
    }
  }
  return output;
}

// Makes the epilogue add a matrix, or clamp, or do nothing, and does the same to `expected`.
inline Epilogue random_epilogue(Draws& draws, int64_t columns, std::vector<float>& operand,
                                std::vector<float>& expected) {
  if (draws.one_in(3)) return {};
  if (draws.one_in(2)) {
    const Clamp& clamp = kClamps[draws.below(std::ssize(kClamps))];
    for (float& value : expected) {
      if (!std::isnan(value)) value = value <= clamp.low ? clamp.low : std::min(value, clamp.high);
    }
    return {&clamp.program};
  }
  operand = draws.floats(static_cast<int64_t>(expected.size()) + 1);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] += operand[i];
  return {&kAddOperand, {{operand.data(), columns, 1}}};
}

}  // namespace isonnx::testing
