#pragma once

#include "isonnx/tensor.h"

// The shapes that Reshape and Unsqueeze give. They throw if there is none.
namespace isonnx {

Shape resolve_shape(const Shape& x, const Shape& wanted, bool allow_zero);
Shape with_axes_inserted(const Shape& x, const Shape& axes);

}  // namespace isonnx
