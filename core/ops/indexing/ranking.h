#pragma once

#include "base/ranked.h"
#include "ops/context.h"

// Elements of all types are sorted by one piece of code, through keys that keep their order.
namespace isonnx {

// uint64 keys of a host tensor, in its shape. Those of complex numbers have their parts apart, and
// those of strings hold only within this tensor.
Tensor order_keys(Context& context, const Tensor& tensor);

}  // namespace isonnx
