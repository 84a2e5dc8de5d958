#pragma once

#include <cstdint>

#include "isonnx/tensor.h"

namespace isonnx {

// Throws unless the integers of this host tensor cut an axis of that length into parts.
void check_split_sizes(const Tensor& sizes, int64_t length);

}  // namespace isonnx
