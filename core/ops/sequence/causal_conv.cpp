// ONNX's function body for this operator needs the number of channels at load time.
#include <algorithm>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/elementwise/expression.h"
#include "ops/shape/regions.h"
#include "ops/tensor_work.h"
#include "ops/view.h"

namespace isonnx {
namespace {

constexpr ElementType kReal = ElementType::kFloat32;

// The past state, or zeros, followed by the input.
Tensor with_history(Context& context, int64_t kept) {
  const Tensor& x = context.input(0);
  const Shape shape{x.shape()[0], x.shape()[1], kept};
  Tensor past = context.has_input(3) ? context.input(3) : context.scratch(kReal, shape);
  expect_shape(past.shape(), shape, "past_state");
  if (!context.has_input(3)) fill(context.kernels(), past, 0);
  return concatenated(context, 2, [&](size_t index) { return index == 0 ? past : x; }, 2);
}

void convolve(Context& context, const Tensor& signal, const Program& activation, Tensor& y) {
  const Tensor& weight = context.input(1);
  const auto [images, channels, length] = split_at_axis(y.shape(), 1);
  const int64_t taps = weight.shape()[2];
  // One channel alone would not count as depthwise, so it is doubled.
  const int64_t width = std::max<int64_t>(channels, 2);
  const int64_t steps = signal.shape()[2];
  const Tensor input =
      copied(context, View(signal).swapped(1, 2).broadcast({images, steps, width}), kReal);
  const Tensor weights =
      copied(context, View(weight, {channels, taps}).swapped(0, 1).broadcast({taps, width}), kReal);
  const Tensor bias = context.has_input(2)
                          ? copied(context, View(context.input(2)).broadcast({width}), kReal)
                          : Tensor();
  Tensor sums = context.scratch(kReal, {images, length, width});
  context.kernels().conv({.type = kReal,
                          .images = images,
                          .groups = width,
                          .input_channels = width,
                          .output_channels = width,
                          .window = {.width = {.input = steps, .output = length, .taps = taps}},
                          .input = input.data(),
                          .weights = weights.data(),
                          .bias = bias.data(),
                          .output = sums.data()});
  assign(context, View(sums).range(2, 0, channels).swapped(1, 2), y);
  if (!activation.instructions.empty()) run_program(context.kernels(), activation, {&y}, y);
}

Operator make_causal_conv_with_state(const Node& node) {
  Program activation;
  if (choice_index(node, "activation", {"none", "silu", "swish"}) > 0) {
    activation = make_program<1>(kReal, [](Expression x) { return x * x.apply(Opcode::kSigmoid); });
  }
  return [activation](Context& context) {
    const Shape& shape = context.input_shape(0);
    const Shape& weight = context.input_shape(1);
    expect_rank(shape, 3, "the input");
    expect_rank(weight, 3, "weight");
    const int64_t taps = std::max<int64_t>(weight[2], 1);
    expect_shape(weight, {shape[1], 1, taps}, "weight");
    if (context.has_input(2)) expect_shape(context.input_shape(2), {shape[1]}, "bias");
    const Tensor signal = with_history(context, taps - 1);
    Tensor& y = context.output(0, shape);
    if (y.size() > 0) convolve(context, signal, activation, y);
    context.set_output(1, extracted(context, signal, 2, shape[2], taps - 1));
  };
}

MaybeSizes causal_conv_shapes(Inference& at) {
  const Sizes x = at.shape(0, 3);
  at.set_shape(1, Sizes{x[0], x[1], at.sum(at.size(1, 2), {-1})});
  return x;
}

constexpr OperatorDef kOperators[] = {
    {.name = "CausalConvWithState",
     .shape = causal_conv_shapes,
     .traits = kPortable | kWidensHalves,
     .make = make_causal_conv_with_state},
};

}  // namespace

OperatorTable causal_conv_operators() { return kOperators; }

}  // namespace isonnx
