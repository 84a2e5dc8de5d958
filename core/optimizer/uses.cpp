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

}  // namespace isonnx::optimizer
