#pragma once

#include "isonnx/tensor.h"

namespace isonnx {

// Converts a host tensor of real numbers outside any run, as Cast would.
Tensor cast_tensor(const Tensor& tensor, ElementType to);

}  // namespace isonnx
