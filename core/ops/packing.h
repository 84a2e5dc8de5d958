#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "ops/context.h"

// Laying weights out for the product kernels, once at load time or else in each run.
namespace isonnx {

// Matrices of [depth, columns] inside a tensor. Their depth may span several of its axes.
struct WeightView {
  ElementType type;
  const void* data;
  int64_t groups = 1;
  int64_t group_stride = 0;
  Shape depth;
  Strides depth_strides;
  int64_t columns;
  int64_t column_stride;

  static WeightView of_matrix(const Tensor& matrix, bool transposed);
};

// [groups, panels, depth, width]. With a width of all the columns, that is row-major.
Tensor pack_panels(Kernels& host, const WeightView& weights, int64_t width);
Tensor pack_panels(Context& context, const WeightView& weights, int64_t width);

// One float32 matrix for a GemmProblem: narrow if it can be, and else in panels.
Tensor pack_float_matrix(Kernels& host, const WeightView& matrix, const WeightLayout& layout);

// One int8 or uint8 matrix on the host, in word panels.
Tensor pack_word_panels(const Tensor& matrix, bool transposed);

// Knows whether an input was packed at load time.
class WeightInput {
 public:
  WeightInput(const Node& node, size_t index);

  bool is_packed() const { return unpacked_shape_.has_value(); }
  bool is_finite() const { return is_finite_; }
  const std::optional<NarrowWeights>& narrowing() const { return narrowing_; }
  const Tensor& tensor(Context& context) const { return context.input(index_); }
  // These two are as in the model.
  ElementType type() const { return type_; }
  const Shape& shape(Context& context) const {
    return unpacked_shape_ ? *unpacked_shape_ : context.input_shape(index_);
  }

 private:
  size_t index_;
  ElementType type_;
  std::optional<Shape> unpacked_shape_;
  std::optional<NarrowWeights> narrowing_;
  bool is_finite_;
};

}  // namespace isonnx
