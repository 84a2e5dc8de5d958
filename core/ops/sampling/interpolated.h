#pragma once

#include "ops/context.h"

// Interpolation works in floating point, whatever the data's type.
namespace isonnx {

// float32 for itself and the halves, and float64 for all other real numbers. Throws for the rest.
ElementType interpolation_type(ElementType type);

// Integers round to nearest, ties to even, and saturate.
Tensor rounded_to(Context& context, const Tensor& reals, ElementType type);

}  // namespace isonnx
