#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "graph/facts.h"
#include "isonnx/inline_vector.h"

// The one matcher behind all fusions.
namespace isonnx::optimizer {

// The nodes that a pattern has found. Only the last one's output is read from outside.
struct Match {
  // Bounds the work of testing a group each time that it grows.
  static constexpr size_t kMaxNodes = 32;

  Analysis* analysis;
  InlineVector<const Node*, kMaxNodes> nodes;  // In running order.
  std::array<const Node*, 8> roles{};          // Null where the pattern has named none.

  const Node& last() const { return *nodes.back(); }
  const Node* operator[](size_t role) const { return roles.at(role); }
};

// `match` has the nodes that were found so far, `node` among them.
using Test = bool (*)(const Node& node, const Match& match);

// A node with one output, and what must come before it:
//
//   op("MatMul", {op("Softmax").as(kSoftmax)}).where(has_float_operands)
struct Pattern {
  Pattern where(Test test) const;
  // Lets Match find the node under this number.
  Pattern as(size_t number) const;
  // Some input comes from that pattern. Of several, the one that is computed last counts.
  Pattern after(Pattern source) const;
  // Takes in all earlier nodes that only the match reads, latest first, as far as they pass.
  Pattern grown(Test joins) const;

  std::string_view op_type;  // Of ONNX's own domain, or empty for any.
  std::vector<Pattern> inputs;
  std::vector<Test> tests;
  std::optional<size_t> role;
  std::vector<Pattern> sources;
  Test growth = nullptr;
  std::vector<Pattern> choices;  // If there are any, one of them must match as well.
};

// Its first inputs come from these patterns.
Pattern op(std::string_view op_type, std::vector<Pattern> inputs = {});
Pattern any_op();
// The first that matches.
Pattern operator|(Pattern first, Pattern second);

// Finds the pattern in every graph, from the last node to the first. Each match gives way to the
// node that `fuse` makes of it, if any, which gets the last node's place and output.
// No node is in two matches. Returns how many were fused.
int64_t fuse_matches(Model& model, Analysis& analysis, const Pattern& pattern,
                     const std::function<std::optional<Node>(const Match&)>& fuse);

}  // namespace isonnx::optimizer
