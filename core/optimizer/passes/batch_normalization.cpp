// Spells out a BatchNormalization with constant statistics, so that it can change its layout and
// join an epilogue like any other elementwise chain. The factor is then folded.
//
// Keeps bits: these are the operator's own steps, each rounded. Nothing is folded into weights.
#include <algorithm>

#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {
namespace {

bool has_fixed_statistics(const Node& node, Size channels) {
  const ElementType type = node.input_type(0);
  if (type != ElementType::kFloat32 && type != ElementType::kFloat64) return false;
  if (node.outputs.size() != 1 || !node.has_output(0) || node.flag("training_mode") ||
      node.attribute_or<int64_t>("spatial", 1) == 0 || !channels.known()) {
    return false;
  }
  return std::all_of(node.inputs.begin() + 1, node.inputs.end(), [&](const Variable* input) {
    return input->constant && input->constant->type() == type &&
           input->constant->shape() == Shape{channels.value};
  });
}

}  // namespace

bool lower_batch_normalization(const Node& node, Rewriter& rewriter) {
  if (!node.is("BatchNormalization") || node.version < 7) return false;
  const Sizes* x = rewriter.analysis().input_shape(node, 0);
  if (x == nullptr || x->size() < 2 || !has_fixed_statistics(node, (*x)[1])) return false;

  const ElementType type = node.input_type(0);
  Shape per_channel(x->size() - 1, 1);
  per_channel[0] = (*x)[1].value;
  const auto statistic = [&](size_t input) {
    return rewriter.constant(node, node.constant_input(input)->reshaped(per_channel));
  };
  const auto apply = [&](std::string_view op_type, std::vector<Variable*> inputs) {
    return rewriter.emit_value(rewriter.make_node(op_type, node, std::move(inputs)), type);
  };
  const auto given = node.attribute<float>("epsilon");
  Variable* epsilon =
      rewriter.constant(node, type == ElementType::kFloat32 ? Tensor::copy_of<float>({}, {given})
                                                            : Tensor::copy_of<double>({}, {given}));
  Variable* deviation = apply("Sqrt", {apply("Add", {statistic(4), epsilon})});
  Variable* factor = apply("Div", {statistic(1), deviation});
  Variable* scaled = apply("Mul", {apply("Sub", {node.inputs[0], statistic(3)}), factor});
  rewriter.emit_instead(rewriter.make_node("Add", node, {scaled, statistic(2)}), node);
  return true;
}

}  // namespace isonnx::optimizer
