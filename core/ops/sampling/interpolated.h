#pragma once

#include "ops/context.h"

// Interpolation works in floating point, whatever the data's type.
namespace isonnx {

// Integers become float64, halves float32, and complex numbers have their parts apart.
Tensor as_reals(Context& context, const Tensor& tensor);

// Integers round to nearest, ties to even, and saturate.
Tensor rounded_to(Context& context, const Tensor& reals, ElementType type);

}  // namespace isonnx
