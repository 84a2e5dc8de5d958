#pragma once

#include <cstdint>
#include <vector>

#include "graph/model.h"

namespace isonnx::optimizer {

// By variable id: how often nodes read it and graphs return it.
using UseCounts = std::vector<int64_t>;
UseCounts count_uses(Model& model);

}  // namespace isonnx::optimizer
