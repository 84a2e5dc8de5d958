// Runs connected elementwise nodes as one program, whose intermediate values stay in cache.
//
// Keeps bits: the program holds each node's own instructions, with the rounding to each node's
// type.
#include <memory>
#include <optional>
#include <string>

#include "ops/elementwise/emit.h"
#include "optimizer/chain.h"
#include "optimizer/passes/passes.h"
#include "optimizer/pattern.h"

namespace isonnx::optimizer {
namespace {

bool is_elementwise(const Node& node, const Match& match) {
  return elementwise_form(node, *match.analysis).has_value();
}

// A small value that is broadcast later would be computed again for each element.
bool joins_chain(const Node& node, const Match& match) {
  return is_elementwise(node, match) &&
         !is_repeated_in(node.outputs[0], match.last().outputs[0], *match.analysis) &&
         chain_of(match.nodes, *match.analysis).has_value();
}

std::optional<Node> fuse(const Match& match) {
  const std::optional<Chain> chain =
      match.nodes.size() > 1 ? chain_of(match.nodes, *match.analysis) : std::nullopt;
  if (!chain) return std::nullopt;
  Node node{
      .op_type = "Elementwise", .domain = std::string(kInternalDomain), .inputs = chain->inputs};
  node.attributes["program"] = std::make_shared<const Program>(chain->program);
  return node;
}

}  // namespace

int64_t fuse_elementwise(Model& model, Analysis& analysis) {
  return fuse_matches(model, analysis, any_op().where(is_elementwise).grown(joins_chain), fuse);
}

}  // namespace isonnx::optimizer
