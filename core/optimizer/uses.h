#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "graph/model.h"

namespace isonnx::optimizer {

// By variable id: how often nodes read it and graphs return it.
using UseCounts = std::vector<int64_t>;
UseCounts count_uses(Model& model);

// Finds the node of one graph that makes a variable. The graph's nodes must stay where they are.
class Producers {
 public:
  explicit Producers(Graph& graph);

  // Null if none does, or if that has other outputs too.
  Node* of(const Variable* variable) const;

 private:
  std::unordered_map<const Variable*, Node*> nodes_;
};

}  // namespace isonnx::optimizer
