#pragma once

#include <cmath>
#include <cstring>

#include "base/shapes.h"
#include "ops/values.h"
#include "support/draws.h"

namespace isonnx::testing {

// Between -1 and 1, and the same on every target.
inline Tensor noise(const Shape& shape, uint64_t seed) {
  Draws draws(seed);
  Tensor result(ElementType::kFloat32, shape);
  for (float& value : result.values<float>()) {
    value = static_cast<float>(static_cast<int32_t>(draws.bits())) * 0x1p-31f;
  }
  return result;
}

// `count` positions of an axis, from `first` on.
inline Tensor slice(const Tensor& x, int64_t axis, int64_t first, int64_t count) {
  const AxisSplit split = split_at_axis(x.shape(), axis);
  Shape shape = x.shape();
  shape[axis] = count;
  Tensor result(x.type(), shape);
  const auto step = static_cast<int64_t>(split.inner * size_of(x.type()));
  for (int64_t i = 0; i < split.outer; ++i) {
    std::memcpy(result.data<char>() + i * count * step,
                x.data<char>() + (i * split.length + first) * step, count * step);
  }
  return result;
}

// A dot product in the default profile.
inline float chain(const float* a, const float* b, int64_t length, int64_t b_stride = 1) {
  float sum = 0;
  for (int64_t k = 0; k < length; ++k) sum = std::fma(a[k], b[k * b_stride], sum);
  return sum + 0;
}

}  // namespace isonnx::testing
