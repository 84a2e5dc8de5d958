#pragma once

#include <cstdint>
#include <string_view>

#include "ops/context.h"

namespace isonnx {

// A tensor as a product reads it.
struct MatMulOperand {
  // With a permutation, it is the transpose of the tensor.
  MatMulOperand(const void* elements, const Shape& stored_shape, const Axes& permutation = {});

  const void* data;
  Shape shape;
  Strides strides;
};

// The permutation of a matrix that an attribute such as transA asks for.
inline Axes transposition_for(const Node& node, std::string_view flag) {
  return node.flag(flag) ? Axes{1, 0} : Axes{};
}

// NumPy's matmul as a batch of matrix products.
struct MatMulPlan {
  // Throws if the operands do not fit together.
  MatMulPlan(const MatMulOperand& left, const MatMulOperand& right);

  // Where all of the batch shares b, one taller product reads it only once.
  void stack_rows();

  Shape batch;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  Matrices a;
  Matrices b;
  Shape output_shape;
  bool has_row_axis;
  bool has_column_axis;
};

}  // namespace isonnx
