#pragma once

#include <cstdint>

#include "ops/context.h"

namespace isonnx {

enum class Combination : uint8_t { kReplace, kAdd, kMultiply, kMax, kMin };

// target[outer][positions[i]][inner] meets updates[outer][i][inner], in ascending i. A negative
// position is skipped. All tensors are on the host, and halves round once, at the end.
void combine_into(Context& context, Combination combination, Tensor& target, const AxisSplit& split,
                  const Tensor& positions, const Tensor& updates);

}  // namespace isonnx
