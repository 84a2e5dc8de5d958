// Removes nodes that return an input unchanged.
//
// Keeps bits: each case is a plain copy, or exact for every value, -0 and the infinities included.
// x + 0 is not among them for floats, since it turns -0 into +0. x + -0 is.
#include <algorithm>
#include <cmath>

#include "ops/arguments.h"
#include "optimizer/analysis/inference.h"
#include "optimizer/analysis/operator_kinds.h"
#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {
namespace {

bool is_idle_dropout(const Node& node) {
  if (node.version < 7 || node.has_output(1)) return false;
  if (!node.has_input(2)) return true;
  const Tensor* training = node.constant_input(2);
  return training != nullptr && training->size() == 1 && !training->values<bool>()[0];
}

bool copies_first_input(const Node& node, Analysis& analysis) {
  if (node.is("Identity")) return true;
  if (node.is("Dropout")) return is_idle_dropout(node);
  if (!is_one_of(node, {"Expand", "Concat", "Split", "Slice", "Pad"}) ||
      !analysis.have_same_shape(node.inputs[0], node.outputs[0])) {
    return false;
  }
  if (node.is("Concat")) return node.inputs.size() == 1;
  if (node.is("Split")) return node.outputs.size() == 1;
  if (node.is("Slice")) {
    const auto cuts = slice_axes(node, analysis.shape(node.inputs[0])->size(), analysis);
    return cuts && std::ranges::all_of(*cuts, [](const SliceAxis& cut) { return cut.step == 1; });
  }
  if (node.is("Pad")) {
    const auto pads = analysis.list(node, "pads", 1);
    return pads && std::ranges::all_of(*pads, [](int64_t pad) { return pad == 0; });
  }
  return true;
}

// Whether the input at `index` is a neutral element that does not broadcast the other.
bool is_neutral(const Node& node, size_t index, Analysis& analysis) {
  const Tensor* operand = node.constant_input(index);
  if (operand == nullptr || operand->size() != 1) return false;
  const Sizes* other = analysis.input_shape(node, 1 - index);
  if (operand->rank() > (other != nullptr ? other->size() : 0)) return false;
  const double value = real_at(*operand, 0);
  if (node.is("Mul") || node.is("Div")) return value == 1;
  return value == 0 && (!is_float(operand->type()) || std::signbit(value) == node.is("Add"));
}

Variable* unchanged_input(const Node& node, Analysis& analysis) {
  if (copies_first_input(node, analysis)) return node.inputs[0];
  if (!is_one_of(node, {"Add", "Sub", "Mul", "Div"}) || !broadcasts_inputs(node)) return nullptr;
  if (is_neutral(node, 1, analysis)) return node.inputs[0];
  const bool commutes = node.is("Add") || node.is("Mul");
  return commutes && is_neutral(node, 0, analysis) ? node.inputs[1] : nullptr;
}

}  // namespace

bool eliminate_identity(const Node& node, Rewriter& rewriter) {
  if (!node.has_output(0)) return false;
  Variable* input = unchanged_input(node, rewriter.analysis());
  if (input == nullptr || input->type != node.outputs[0]->type) return false;
  rewriter.replace(node.outputs[0], input);
  return true;
}

}  // namespace isonnx::optimizer
