#pragma once

#include <optional>
#include <string>

#include "graph/graph.h"

namespace isonnx::optimizer {

// Bytes that are equal for two nodes only if they apply the same operator, with attributes of the
// same bits, to the same values. Nothing for a node with a subgraph, a program or a type attribute.
std::optional<std::string> signature_of(const Node& node);

}  // namespace isonnx::optimizer
