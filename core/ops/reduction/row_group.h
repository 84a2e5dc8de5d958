#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "backend/host_problems.h"
#include "graph/graph.h"

// The internal operator RowGroup, which takes blocks of rows through several steps while they are
// in cache. All values are float32. Its constant inputs have one row. The others, of which input 0
// is one, agree in all axes but the last. It returns the last step's result.
namespace isonnx {

Node row_group_node(std::vector<Variable*> inputs, std::span<const RowStep> steps);

}  // namespace isonnx
