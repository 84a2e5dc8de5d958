#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "graph/graph.h"
#include "kernels/problems.h"

// The internal operator RowGroup, which takes blocks of rows through several steps while they are
// in cache. All values are float32. Its constant inputs have one row. The others, of which input 0
// is one, agree in all axes but the last. It returns the last step's result.
namespace isonnx {

inline constexpr size_t kMaxRowSteps = 10;

struct RowStep {
  std::shared_ptr<const Program> program;  // Null for a reduction along the last axis.
  Reduction reduction = Reduction::kSum;
  // The node's input i is i, and the result of step s is -1 - s.
  std::vector<int64_t> operands;
};

Node row_group_node(std::vector<Variable*> inputs, std::span<const RowStep> steps);

}  // namespace isonnx
