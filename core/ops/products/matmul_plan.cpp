#include "ops/products/matmul_plan.h"

#include <algorithm>

namespace isonnx {
namespace {

Shape batch_of(const MatMulOperand& operand) {
  return operand.shape.slice(0, std::max<size_t>(operand.shape.size(), 2) - 2);
}

Matrices matrices_of(const MatMulOperand& operand, const Shape& batch, bool is_left) {
  const size_t rank = operand.shape.size();
  Matrices matrices{operand.data, 0, 0, Strides(batch.size(), 0)};
  if (rank == 1) {
    (is_left ? matrices.column_stride : matrices.row_stride) = operand.strides[0];
    return matrices;
  }
  matrices.row_stride = operand.strides[rank - 2];
  matrices.column_stride = operand.strides[rank - 1];
  for (size_t axis = 0; axis + 2 < rank; ++axis) {
    if (operand.shape[axis] == 1) continue;
    matrices.batch_strides[batch.size() + 2 + axis - rank] = operand.strides[axis];
  }
  return matrices;
}

}  // namespace

MatMulOperand::MatMulOperand(const void* elements, const Shape& stored_shape,
                             const Axes& permutation)
    : data(elements), shape(stored_shape), strides(dense_strides(stored_shape)) {
  if (permutation.empty()) return;
  if (permutation.size() != shape.size()) {
    fail(ErrorCode::kShapeMismatch, "cannot transpose ", shape, " by ", permutation);
  }
  shape = permuted(shape, permutation);
  strides = permuted(strides, permutation);
}

MatMulPlan::MatMulPlan(const MatMulOperand& left, const MatMulOperand& right)
    : has_row_axis(left.shape.size() > 1), has_column_axis(right.shape.size() > 1) {
  if (left.shape.empty() || right.shape.empty() ||
      left.shape.back() != right.shape[right.shape.size() - (has_column_axis ? 2 : 1)]) {
    fail(ErrorCode::kShapeMismatch, "cannot multiply ", left.shape, " by ", right.shape);
  }
  batch = broadcast_shapes(batch_of(left), batch_of(right));
  rows = has_row_axis ? left.shape[left.shape.size() - 2] : 1;
  columns = has_column_axis ? right.shape.back() : 1;
  depth = left.shape.back();
  a = matrices_of(left, batch, true);
  b = matrices_of(right, batch, false);
  output_shape = batch;
  if (has_row_axis) output_shape.push_back(rows);
  if (has_column_axis) output_shape.push_back(columns);
  element_count(output_shape);
}

void MatMulPlan::stack_rows() {
  while (!batch.empty() && b.batch_strides.back() == 0) {
    if (rows == 1) a.row_stride = a.batch_strides.back();
    if (batch.back() != 1 && a.batch_strides.back() != rows * a.row_stride) return;
    rows *= batch.back();
    batch.pop_back();
    a.batch_strides.pop_back();
    b.batch_strides.pop_back();
  }
}

MaybeSizes product_sizes(Inference& at, const Sizes& a, const Sizes& b) {
  if (a.empty() || b.empty()) return std::nullopt;
  const auto batch = [](const Sizes& x) {
    return Sizes(x.begin(), x.size() > 2 ? x.end() - 2 : x.begin());
  };
  Sizes result = at.broadcast(batch(a), batch(b));
  if (a.size() > 1) result.push_back(a[a.size() - 2]);
  if (b.size() > 1) result.push_back(b.back());
  return result;
}

Sizes operand_sizes(Inference& at, size_t input, const Axes& permutation) {
  if (!permutation.empty()) return rearranged(at.shape(input, permutation.size()), permutation);
  const Sizes* shape = at.shape(input);
  return shape != nullptr ? *shape : Sizes();
}

}  // namespace isonnx
