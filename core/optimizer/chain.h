#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "backend/program.h"
#include "graph/facts.h"

// Elementwise nodes as one program.
namespace isonnx::optimizer {

// A program, and the variables that are its inputs.
struct Chain {
  Program program;
  std::vector<Variable*> inputs;

  // Makes one of the inputs input 0.
  void move_to_front(const Variable* input);
};

// Nothing unless the nodes are elementwise and fit into one program.
std::optional<Chain> chain_of(std::span<const Node* const> nodes, Analysis& analysis);
// Also takes a node that is a fused chain already.
std::optional<Chain> chain_of(const Node& node, Analysis& analysis);

// Whether `part` is known to be repeated when it is broadcast to the shape of `whole`.
bool is_repeated_in(const Variable* part, const Variable* whole, Analysis& analysis);

}  // namespace isonnx::optimizer
