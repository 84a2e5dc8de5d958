#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <span>

#include "base/ranked.h"
#include "ops/context.h"

// Elements of all types are sorted by one piece of code, through keys that keep their order.
namespace isonnx {

inline constexpr uint64_t kTopBit = uint64_t{1} << 63;

// The zeros are equal, and so are all NaNs, which rank highest.
constexpr uint64_t order_key(double value) {
  if (value != value) return UINT64_MAX;
  const auto bits = std::bit_cast<uint64_t>(value + 0.0);
  return bits >= kTopBit ? ~bits : bits | kTopBit;
}

// uint64 keys of a host tensor, in its shape. Those of complex numbers have their parts apart, and
// those of strings hold only within this tensor.
Tensor order_keys(Context& context, const Tensor& tensor);

}  // namespace isonnx
