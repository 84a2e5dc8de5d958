#pragma once

#include "ops/context.h"

// Cast between strings and numbers. All tensors are on the host.
namespace isonnx {

void parse_numbers(Context& context, const Tensor& strings, NarrowingRule rule, Tensor& numbers);
void print_numbers(Context& context, const Tensor& numbers, Tensor& strings);

}  // namespace isonnx
