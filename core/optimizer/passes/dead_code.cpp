// Removes nodes, optional outputs and constants that no output of the model depends on.
//
// Keeps bits: nodes have no effects besides their outputs. That goes for random nodes too, since
// each has a stream of its own.
#include <algorithm>
#include <utility>

#include "ops/registry.h"
#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {
namespace {

class Sweeper {
 public:
  explicit Sweeper(const Model& model) : live_(model.variables.size()) {}

  bool is_live(const Variable* variable) const { return variable && live_[variable->id]; }

  int64_t sweep(Graph& graph) {
    int64_t removed = 0;
    mark(graph.outputs);
    std::vector<Node> kept;
    for (; !graph.nodes.empty(); graph.nodes.pop_back()) {
      Node& node = graph.nodes.back();
      if (std::ranges::none_of(node.outputs, [this](Variable* out) { return is_live(out); })) {
        ++removed;
        continue;
      }
      removed += drop_optional_outputs(node);
      for (Graph* subgraph : node.subgraphs()) removed += sweep(*subgraph);
      mark(node.inputs);
      kept.push_back(std::move(node));
    }
    std::ranges::reverse(kept);
    graph.nodes = std::move(kept);
    return removed;
  }

 private:
  void mark(const std::vector<Variable*>& variables) {
    for (const Variable* variable : variables) {
      if (variable != nullptr) live_[variable->id] = true;
    }
  }

  int64_t drop_optional_outputs(Node& node) const {
    if (!operator_of(node).has(kSparesOutputs)) return 0;
    const size_t before = node.outputs.size();
    while (!is_live(node.outputs.back())) node.outputs.pop_back();
    return static_cast<int64_t>(before - node.outputs.size());
  }

  std::vector<bool> live_;
};

}  // namespace

int64_t remove_dead_code(Model& model) {
  Sweeper sweeper(model);
  const int64_t removed = sweeper.sweep(model.graph);
  for (const std::unique_ptr<Variable>& variable : model.variables) {
    if (!sweeper.is_live(variable.get())) variable->constant.reset();
  }
  return removed;
}

}  // namespace isonnx::optimizer
