#pragma once

#include <cstdint>
#include <string_view>

#include "ops/context.h"
#include "ops/inference.h"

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

// The same for shape rules. An empty list stands for an operand whose rank is not known.
MaybeSizes product_sizes(Inference& at, const Sizes& a, const Sizes& b);
// The input after a permutation, which may be empty.
Sizes operand_sizes(Inference& at, size_t input, const Axes& permutation = {});

// Of input 0 and another.
template <size_t kSecondInput>
MaybeSizes product_shape(Inference& at) {
  return product_sizes(at, operand_sizes(at, 0), operand_sizes(at, kSecondInput));
}

// Likewise, for two matrices with the attributes transA and transB.
template <size_t kSecondInput>
MaybeSizes gemm_shape(Inference& at) {
  return Sizes{at.size(0, at.node.flag("transA") ? 1 : 0),
               at.size(kSecondInput, at.node.flag("transB") ? 0 : 1)};
}

}  // namespace isonnx
