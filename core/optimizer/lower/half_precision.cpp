#include <algorithm>
#include <utility>
#include <vector>

#include "base/elements.h"
#include "ops/registry.h"
#include "optimizer/lower/lower.h"

namespace isonnx {
namespace {

bool holds_halves(const Variable* variable) {
  return variable != nullptr && variable->type.is_tensor() && is_half(variable->type.element);
}

bool needs_widening(const Node& node) {
  return (std::ranges::any_of(node.inputs, holds_halves) ||
          std::ranges::any_of(node.outputs, holds_halves)) &&
         operator_of(node).has(kWidensHalves);
}

void append_widened(Model& model, Node node, std::vector<Node>& nodes) {
  const std::string name = node.label();
  // The name stays, since a random node's stream is keyed by it.
  const auto wide_twin = [&](const Variable* half) {
    return model.add_variable(half->name, {ElementType::kFloat32});
  };
  for (Variable*& input : node.inputs) {
    if (!holds_halves(input)) continue;
    Variable* half = std::exchange(input, wide_twin(input));
    nodes.push_back(cast_node(name, half, input));
  }
  std::vector<Node> narrowings;
  for (Variable*& output : node.outputs) {
    if (!holds_halves(output)) continue;
    Variable* half = std::exchange(output, wide_twin(output));
    narrowings.push_back(cast_node(name, output, half));
  }
  nodes.push_back(std::move(node));
  for (Node& narrowing : narrowings) nodes.push_back(std::move(narrowing));
}

}  // namespace

Node cast_node(const std::string& name, Variable* from, Variable* to) {
  Node cast{.op_type = "Cast", .version = 21, .name = name, .inputs = {from}, .outputs = {to}};
  cast.attributes.emplace("to", static_cast<int64_t>(to->type.element));
  cast.attributes.emplace("saturate", int64_t{1});
  return cast;
}

void widen_half_precision(Model& model) { replace_nodes(model, needs_widening, append_widened); }

}  // namespace isonnx
