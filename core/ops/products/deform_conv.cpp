// Samples the input at each displaced tap, and multiplies the weights with the samples.

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/elementwise/expression.h"
#include "ops/products/conv_plan.h"
#include "ops/tensor_work.h"
#include "ops/view.h"

namespace isonnx {
namespace {

// Null if the input is left out.
const void* image_of(Context& context, size_t input, int64_t image) {
  return context.has_input(input) ? View(context.input(input)).at(0, image).data : nullptr;
}

void check_operands(Context& context, const ConvPlan& plan, int64_t offset_groups, int64_t taps) {
  to_window(plan.axes);
  if (offset_groups < 1 || plan.input.channels % offset_groups != 0) {
    fail(ErrorCode::kShapeMismatch, "cannot divide ", plan.input.channels, " channels into ",
         offset_groups, " offset groups");
  }
  ImageShape planes = plan.output;
  planes.channels = checked_multiply(offset_groups, taps);
  if (context.has_input(4)) expect_shape(context.input_shape(4), planes.to_shape(false), "mask");
  planes.channels = checked_multiply(planes.channels, static_cast<int64_t>(plan.axes.size()));
  expect_shape(context.input_shape(2), planes.to_shape(false), "offset");
  if (context.has_input(3))
    expect_shape(context.input_shape(3), {plan.output.channels}, "the bias");
}

Operator make_deform_conv(const Node& node) {
  const Program add =
      make_program<2>(node.input_type(0), [](Expression a, Expression b) { return a + b; });
  return [add, attributes = ConvAttributes(node),
          offset_groups = node.attribute_or<int64_t>("offset_group", 1)](Context& context) {
    const Tensor& w = context.input(1);
    const ConvPlan plan = attributes.plan(context.input_shape(0), w.shape());
    const int64_t taps = element_count(w.shape().slice(2, w.rank()));
    check_operands(context, plan, offset_groups, taps);
    Tensor& y = context.output(0, plan.output.to_shape(false));
    if (y.size() == 0) return;

    const int64_t pixels = element_count(plan.output.extent);
    const int64_t rows = plan.output.channels / plan.groups;
    const int64_t depth = taps * w.shape()[1];
    const Tensor weights = transposed(context, w, to_channels_last(w.rank()));
    Tensor samples = context.scratch(y.type(), {plan.groups, taps, w.shape()[1], pixels});
    for (int64_t image = 0; image < plan.input.images; ++image) {
      context.host_kernels().sample_taps({.type = y.type(),
                                          .axes = plan.axes,
                                          .channels = plan.input.channels,
                                          .group_channels = w.shape()[1],
                                          .offset_groups = offset_groups,
                                          .taps = taps,
                                          .pixels = pixels,
                                          .input = image_of(context, 0, image),
                                          .offsets = image_of(context, 2, image),
                                          .mask = image_of(context, 4, image),
                                          .samples = samples.data()});
      Tensor result = y.part(image * plan.output.channels * pixels, {plan.output.channels, pixels});
      context.kernels().gemm({.type = y.type(),
                              .batch = {plan.groups},
                              .rows = rows,
                              .columns = pixels,
                              .depth = depth,
                              .a = {weights.data(), depth, 1, {rows * depth}},
                              .b = {samples.data(), pixels, 1, {depth * pixels}},
                              .output = result.data()});
      if (!context.has_input(3)) continue;
      const Tensor bias = context.input(3).reshaped({plan.output.channels, 1});
      run_program(context.kernels(), add, {&result, &bias}, result);
    }
  };
}

constexpr OperatorDef kOperators[] = {
    {.name = "DeformConv",
     .shape = convolved_shape<1>,
     .traits = kWidensHalves,
     .make = make_deform_conv},
};

}  // namespace

OperatorTable deform_conv_operators() { return kOperators; }

}  // namespace isonnx
