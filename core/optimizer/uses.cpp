#include "optimizer/uses.h"

namespace isonnx::optimizer {

UseCounts count_uses(Model& model) {
  UseCounts uses(model.variables.size());
  const auto count = [&](const std::vector<Variable*>& variables) {
    for (const Variable* variable : variables) {
      if (variable != nullptr) ++uses[variable->id];
    }
  };
  for_each_graph(model.graph, [&](const Graph& graph) {
    for (const Node& node : graph.nodes) count(node.inputs);
    count(graph.outputs);
  });
  return uses;
}

Producers::Producers(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (node.outputs.size() == 1 && node.has_output(0)) nodes_.emplace(node.outputs[0], &node);
  }
}

Node* Producers::of(const Variable* variable) const {
  const auto found = nodes_.find(variable);
  return found != nodes_.end() ? found->second : nullptr;
}

}  // namespace isonnx::optimizer
