#pragma once

#include <cstddef>
#include <vector>

#include "graph/graph.h"
#include "isonnx/session.h"

namespace isonnx {

// Runs a node that has only constant inputs and no subgraph, on the CPU and exactly as a session
// would. Throws what the session would throw, and also if it needs over `memory_limit`, or more
// steps than are left of `work`. The results own their memory, or share that of the inputs.
std::vector<Value> evaluate(const Node& node, Numerics numerics, size_t memory_limit, double& work);

}  // namespace isonnx
