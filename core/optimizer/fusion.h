#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "graph/model.h"
#include "kernels/program.h"
#include "optimizer/analysis/facts.h"

// What the fusing passes share.
namespace isonnx::optimizer {

// Nodes in running order. Only the last one's output is read from outside.
using Group = std::span<const Node* const>;

struct Grouping {
  // Whether a node, which has one output, can be in a group at all.
  FunctionRef<bool(const Node&)> admits;
  // Whether a group that was fine may have gained its first node.
  FunctionRef<bool(Group)> accepts;
  // The node that does the work of a group of two or more. Nothing leaves the group as it is.
  FunctionRef<std::optional<Node>(Group)> fuse;
};

// Grows groups from their last nodes upwards, and returns how many it fused.
int64_t fuse_groups(Model& model, const Grouping& grouping);

// Removes the nodes that were reset to Node().
void remove_emptied_nodes(Graph& graph);

// A program, and the variables that are its inputs.
struct Chain {
  Program program;
  std::vector<Variable*> inputs;
};

// Nothing unless the nodes are elementwise and fit into one program.
std::optional<Chain> chain_of(Group nodes, Analysis& analysis);
// Also takes a node that is a fused chain already.
std::optional<Chain> chain_of(const Node& node, Analysis& analysis);

// Whether `part` is known to be repeated when it is broadcast to the shape of `whole`.
bool is_repeated_in(const Variable* part, const Variable* whole, Analysis& analysis);

}  // namespace isonnx::optimizer
