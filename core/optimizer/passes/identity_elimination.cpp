// Removes nodes that return an input unchanged.
//
// Keeps bits: a definition names such an input only where the node is a plain copy, or is exact
// for every value, -0 and the infinities included.
#include <optional>

#include "ops/registry.h"
#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {

bool eliminate_identity(const Node& node, Rewriter& rewriter) {
  const auto find = operator_of(node).unchanged_input;
  if (find == nullptr || !node.has_output(0)) return false;
  const std::optional<size_t> input = find(node, rewriter.analysis());
  if (!input || node.inputs[*input]->type != node.outputs[0]->type) return false;
  rewriter.replace(node.outputs[0], node.inputs[*input]);
  return true;
}

}  // namespace isonnx::optimizer
