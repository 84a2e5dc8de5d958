// The steps keep the name and the type under which users know the node.
#include <optional>
#include <utility>
#include <vector>

#include "ops/registry.h"
#include "optimizer/lower/lower.h"

namespace isonnx {
namespace {

bool is_quantized(const Node& node) { return operator_of(node).quantized != nullptr; }

void append_steps(Model& model, Node node, std::vector<Node>& nodes) try {
  QuantizedForm form = operator_of(node).quantized(node);
  const auto inner = [&](ElementType type) {
    Variable* variable = model.add_variable(node.label(), {type});
    variable->is_inner = true;
    return variable;
  };
  const auto append = [&](Node step) {
    step.name = node.label();
    step.lowered_from = node.op_type;
    nodes.push_back(std::move(step));
  };
  const auto convert = [&](const char* op_type, Variable* from, size_t scale, Variable* to) {
    Node step{
        .op_type = op_type, .version = 21, .inputs = {from, node.inputs[scale]}, .outputs = {to}};
    if (node.has_input(scale + 1)) step.inputs.push_back(node.inputs[scale + 1]);
    step.attributes.emplace("per_tensor", int64_t{1});
    append(std::move(step));
  };

  // What only joins its inputs can as well move their new codes, which are smaller.
  const bool joins_codes = operator_of(form.standard).axes.kind == AxisMap::Kind::kJoins;
  for (size_t i = 0; i < form.scales.size(); ++i) {
    const std::optional<size_t> scale = form.scales[i];
    if (!scale) continue;
    Variable*& input = form.standard.inputs[i];
    Variable* quantized = std::exchange(input, inner(ElementType::kFloat32));
    convert("DequantizeLinear", quantized, *scale, input);
    if (!joins_codes) continue;
    Variable* floats = std::exchange(input, inner(node.output_type(0)));
    convert("QuantizeLinear", floats, form.output_scale, input);
  }
  if (joins_codes) return append(std::move(form.standard));
  Variable* result = inner(ElementType::kFloat32);
  form.standard.outputs = {result};
  append(std::move(form.standard));
  convert("QuantizeLinear", result, form.output_scale, node.outputs[0]);
} catch (...) {
  rethrow_at(node.describe());
}

}  // namespace

void expand_quantized(Model& model) { replace_nodes(model, is_quantized, append_steps); }

}  // namespace isonnx
