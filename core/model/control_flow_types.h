#pragma once

#include <vector>

#include "graph/graph.h"

namespace isonnx {

// The types that an If, Loop or Scan node passes to its subgraphs.
std::vector<ValueType> subgraph_input_types(const Node& node);

// Checks what the subgraphs return, and sets the types of the node's outputs.
void infer_from_subgraphs(Node& node);

}  // namespace isonnx
