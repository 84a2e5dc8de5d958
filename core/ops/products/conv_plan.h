#pragma once

#include <cstdint>
#include <optional>

#include "ops/context.h"
#include "ops/packing.h"
#include "ops/window.h"

namespace isonnx {

// The checked sizes of one convolution.
struct ConvPlan {
  ImageShape input;
  ImageShape output;
  int64_t groups;
  WindowAxes axes;
};

// Some outputs along the first spatial axis of one image, as a convolution of their own.
struct ConvBand {
  ConvBand(const ConvPlan& whole, int64_t image, int64_t first, int64_t count);

  ConvPlan plan;
  int64_t input_offset;  // In elements, with the channels last.
  int64_t output_offset;
};

// What all kinds of convolution read from their node.
class ConvAttributes {
 public:
  explicit ConvAttributes(const Node& node);

  bool channels_last() const { return channels_last_; }

  ConvPlan plan(const Shape& input, const Shape& weights) const;
  // The same for shape rules.
  MaybeSizes output_sizes(Inference& at, size_t weights_input) const;
  // Without the type and the tensors.
  ConvProblem problem(const ConvPlan& plan) const;

  // Weights of a valid shape, as ConvProblem wants them.
  Tensor pack(Context& context, const Tensor& weights) const;
  // Nothing if the shape is not valid, which a run then reports.
  std::optional<Tensor> pack(Kernels& host, const WeightLayout& layout,
                             const Tensor& weights) const;

  // Between the node's layout and the kernels'.
  Tensor input_for_kernels(Context& context, const Tensor& input) const;
  void fill_output(Context& context, Tensor& output, FunctionRef<void(Tensor&)> fill) const;

 private:
  WindowAxes walk(const Shape& extent, const Shape& kernel) const;
  bool accepts(const Shape& weights) const;
  bool is_depthwise(const Shape& weights) const;
  WeightView view_of(const Tensor& weights) const;
  int64_t width_for(const WeightLayout& layout, const Tensor& weights) const;

  WindowAttributes window_;
  int64_t groups_;
  bool transposed_;
  bool channels_last_;
};

template <size_t kWeightsInput>
MaybeSizes convolved_shape(Inference& at) {
  return ConvAttributes(at.node).output_sizes(at, kWeightsInput);
}

}  // namespace isonnx
