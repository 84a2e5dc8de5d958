// Runs connected elementwise nodes as one program, whose intermediate values stay in cache.
//
// Keeps bits: the program holds each node's own instructions, with the rounding to each node's
// type.
#include <memory>

#include "ops/elementwise/emit.h"
#include "optimizer/fusion.h"
#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {

int64_t fuse_elementwise(Model& model, Analysis& analysis) {
  const auto admits = [](const Node& node) { return elementwise_form(node).has_value(); };
  const auto accepts = [&](Group group) {
    // A small value that is broadcast later would be computed again for each element.
    return !is_repeated_in(group.front()->outputs[0], group.back()->outputs[0], analysis) &&
           chain_of(group, analysis).has_value();
  };
  const auto fuse = [&](Group group) -> std::optional<Node> {
    const std::optional<Chain> chain = chain_of(group, analysis);
    if (!chain) return std::nullopt;
    Node node{.op_type = "Elementwise", .inputs = chain->inputs};
    node.attributes["program"] = std::make_shared<const Program>(chain->program);
    return node;
  };
  return fuse_groups(model, {admits, accepts, fuse});
}

}  // namespace isonnx::optimizer
