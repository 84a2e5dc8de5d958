#pragma once

#include <span>

#include "kernels/problems.h"

namespace isonnx {

// output = after(softmax(before(queries * keys, operands...))) * values, in float32, with the bits
// of those steps done one by one. No size is 0.
struct SoftmaxProductProblem {
  Shape batch;
  int64_t rows;
  int64_t depth;
  int64_t length;  // Of a row of scores.
  int64_t columns;
  Matrices queries;
  Matrices keys;  // [depth, length]
  Matrices values;
  const Program* before;  // Or null.
  std::span<const Matrices> operands;
  const Program* after;  // Or null.
  float* output;
};

}  // namespace isonnx
