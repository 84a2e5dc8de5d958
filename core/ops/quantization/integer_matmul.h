#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "ops/packing.h"
#include "ops/products/matmul_plan.h"

namespace isonnx {

// The exact product of two byte tensors less their zero points.
class IntegerMatMul {
 public:
  // A zero point may be null.
  IntegerMatMul(Context& context, const Tensor& a, const Tensor* a_zero_point, const WeightInput& b,
                const Tensor* b_zero_point, const Axes& a_axes = {}, const Axes& b_axes = {});

  const MatMulPlan& plan() const { return plan_; }

  // A scale or zero point, shaped to broadcast against the output. It is one number, or one for
  // each row of a or column of b.
  Tensor for_rows(const Tensor& parameter, std::string_view what) const;
  Tensor for_columns(const Tensor& parameter, std::string_view what) const;

  void run(Kernels& kernels, Tensor& result, const Epilogue& epilogue = {}) const;

 private:
  Strides strides_of(const Tensor& parameter, bool by_row, std::string_view what) const;
  Tensor for_output(const Tensor& parameter, bool by_row, std::string_view what) const;
  Matrices zero_points(const Tensor* zero_point, bool by_row) const;

  MatMulPlan plan_;
  IntegerGemmProblem problem_;
};

// Packs input kInput if it is one matrix of bytes.
template <size_t kInput>
std::optional<Tensor> pack_byte_matrix(const Node& node, size_t input, Kernels& /*host*/,
                                       const WeightLayout& /*layout*/) {
  const Tensor& b = *node.constant_input(input);
  if (input != kInput || b.rank() != 2 || b.size() == 0 || !is_integer(b.type())) return {};
  return pack_word_panels(b, false);
}

}  // namespace isonnx
