#include "ops/arguments.h"
#include "ops/products/conv_plan.h"
#include "ops/products/product_output.h"
#include "ops/registry.h"

namespace isonnx {
namespace {

std::optional<Tensor> pack_conv(const Node& node, size_t input, Kernels& host,
                                const WeightLayout& layout) {
  if (input != 1) return std::nullopt;
  return ConvAttributes(node).pack(host, layout, *node.constant_input(1));
}

Operator make_conv(const Node& node) {
  return [attributes = ConvAttributes(node), w = WeightInput(node, 1),
          output = ProductOutput(node, 3)](Context& context) {
    const Tensor& x = context.input(0);
    const ConvPlan plan = attributes.plan(x.shape(), w.shape(context));
    ConvProblem problem = attributes.problem(plan);
    if (context.has_input(2)) {
      expect_shape(context.input_shape(2), {plan.output.channels}, "the bias");
      problem.bias = context.input(2).data();
    }
    const auto convolve = [&](Tensor& result) {
      const Tensor input = attributes.input_for_kernels(context, x);
      const Tensor& given = w.tensor(context);
      const Tensor weights = w.is_packed() ? given : attributes.pack(context, given);
      problem.type = x.type();
      problem.input = input.data();
      problem.weights = weights.data();
      problem.output = result.data();
      context.kernels().conv(problem);
    };
    const bool channels_last = attributes.channels_last();
    output.make(context, {x.type(), plan.output.to_shape(channels_last), true, channels_last},
                [&](Tensor& result, const Epilogue& epilogue) {
                  problem.epilogue = epilogue;
                  attributes.fill_output(context, result, convolve);
                });
  };
}

constexpr OperatorRow kRows[] = {
    {"Conv", make_conv, kPortable | kWidensHalves, pack_conv},
    {"ConvTranspose", make_conv, kPortable | kWidensHalves, pack_conv},
};

}  // namespace

OperatorTable conv_operators() { return kRows; }

}  // namespace isonnx
