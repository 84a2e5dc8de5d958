#include <memory>
#include <string>
#include <vector>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/elementwise/emit.h"
#include "ops/products/conv_plan.h"
#include "ops/products/product_output.h"

namespace isonnx {
namespace {

constexpr size_t kFirstOperand = 3;

std::optional<Tensor> pack_conv(const Node& node, size_t input, Kernels& host,
                                const WeightLayout& layout) {
  if (input != 1) return std::nullopt;
  return ConvAttributes(node).pack(host, layout, *node.constant_input(1));
}

Operator make_conv(const Node& node) {
  return [attributes = ConvAttributes(node), w = WeightInput(node, 1),
          output = ProductOutput(node, kFirstOperand)](Context& context) {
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
      problem.weights_are_finite = w.is_finite();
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

// The standard node that FusedConv's attributes name.
Node activation_of(const Node& node) {
  Node activation{.op_type = node.attribute_or<std::string>("activation", ""),
                  .version = 6,
                  .inputs = {node.outputs[0]},
                  .outputs = node.outputs};
  if (activation.op_type.empty()) return activation;
  choice_index(node, "activation", {"Relu", "Tanh", "Sigmoid", "LeakyRelu", "Clip", "HardSigmoid"});
  std::vector<std::string> names;
  if (activation.is("LeakyRelu")) names = {"alpha"};
  if (activation.is("HardSigmoid")) names = {"alpha", "beta"};
  if (activation.is("Clip")) names = {"min", "max"};
  const auto values = node.attribute_or<std::vector<float>>("activation_params", {});
  if (values.size() < names.size()) {
    fail(ErrorCode::kInvalidModel, activation.op_type, " needs ", names.size(),
         " activation_params, but has ", values.size());
  }
  for (size_t i = 0; i < names.size(); ++i) activation.attributes[names[i]] = values[i];
  return activation;
}

// A Conv whose epilogue adds Z and applies the activation.
Operator make_fused_conv(const Node& node) {
  ProgramBuilder builder(node.input_type(0));
  ProgramBuilder::Term term = ProgramBuilder::input(0);
  if (node.has_input(3)) term = builder.apply(Opcode::kAdd, term, ProgramBuilder::input(1));
  const Node activation = activation_of(node);
  if (!activation.op_type.empty()) term = emit_elementwise(activation, builder, {&term, 1});
  Node conv = node;
  conv.attributes["epilogue"] = std::make_shared<const Program>(builder.finish(term));
  return make_conv(conv);
}

size_t conv_epilogue(const Node& node) {
  return node.flag("channels_last") ? epilogue_of_floats<kFirstOperand>(node) : 0;
}

MaybeSizes fused_conv_shape(Inference& at) {
  MaybeSizes shape = convolved_shape<1>(at);
  if (!shape || !at.node.has_input(kFirstOperand)) return shape;
  const Sizes* addend = at.shape(kFirstOperand);
  if (addend == nullptr) return std::nullopt;
  return at.broadcast(*shape, *addend);
}

constexpr VendorSchema kFusedConv{
    .inputs = "X:T W:T B:T? Z:T?",
    .outputs = "Y:T",
    .attributes =
        "auto_pad:string=NOTSET pads:ints? strides:ints? activation:string? "
        "activation_params:floats? dilations:ints? group:int=1 kernel_shape:ints?",
    .types = "T=float,float16,double",
};

constexpr OperatorDef kOperators[] = {
    {.name = "Conv",
     .shape = convolved_shape<1>,
     .axes = {AxisMap::Kind::kWindow},
     .traits = kPortable | kWidensHalves,
     .epilogue_input = conv_epilogue,
     .pack = pack_conv,
     .make = make_conv},
    {.name = "ConvTranspose",
     .shape = convolved_shape<1>,
     .axes = {AxisMap::Kind::kWindow},
     .traits = kPortable | kWidensHalves,
     .epilogue_input = conv_epilogue,
     .pack = pack_conv,
     .make = make_conv},
    {.name = "FusedConv",
     .domain = kMicrosoftDomain,
     .schema = &kFusedConv,
     .shape = fused_conv_shape,
     .traits = kPortable | kWidensHalves,
     .pack = pack_conv,
     .make = make_fused_conv},
};

}  // namespace

OperatorTable conv_operators() { return kOperators; }

}  // namespace isonnx
