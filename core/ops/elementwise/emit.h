#pragma once

#include <optional>
#include <span>

#include "backend/program_builder.h"
#include "graph/facts.h"

// Elementwise nodes as program terms. A node runs the same terms alone and in a fused chain.
namespace isonnx {

struct ElementwiseForm {
  // Nodes can share a program if they agree on this.
  ElementType program_type;
  // Only the conversion of the program's result rounds this node, as in a Cast from float32 to
  // int8. No other node of the chain may then read it.
  bool ends_chain;
};

// Nothing unless the node has one output, whose shape is that of all its inputs broadcast by
// NumPy's rule, and whose elements a program can compute.
std::optional<ElementwiseForm> elementwise_form(const Node& node, Analysis& analysis);

// The node's output, rounded to its type. The builder has the form's program type, and `inputs`
// has a term for each of the node's inputs: any term where an optional input is left out.
ProgramBuilder::Term emit_elementwise(const Node& node, ProgramBuilder& builder,
                                      std::span<const ProgramBuilder::Term> inputs);

}  // namespace isonnx
