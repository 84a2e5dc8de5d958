// Replaces an If whose condition is known by the branch that it takes.
//
// Keeps bits: the same nodes run on the same values. A branch that draws random numbers stays,
// since the names that key its draws might have to change in an outer scope.
#include <algorithm>

#include "ops/registry.h"
#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {

bool inline_if(const Node& node, Rewriter& rewriter) {
  if (!node.is("If")) return false;
  const Tensor* condition = node.constant_input(0);
  if (condition == nullptr || condition->size() != 1) return false;
  Graph& branch = *node.subgraph(condition->values<bool>()[0] ? "then_branch" : "else_branch");
  if (branch.outputs.size() != node.outputs.size() || !branch.inputs.empty() ||
      std::ranges::any_of(branch.nodes, is_random)) {
    return false;
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.has_output(i) && node.outputs[i]->type != branch.outputs[i]->type) return false;
  }
  rewriter.splice(branch);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.has_output(i)) rewriter.replace(node.outputs[i], branch.outputs[i]);
  }
  return true;
}

}  // namespace isonnx::optimizer
