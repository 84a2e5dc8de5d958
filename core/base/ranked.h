#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <span>

namespace isonnx {

inline constexpr uint64_t kTopBit = uint64_t{1} << 63;

// The zeros are equal, and so are all NaNs, which rank highest.
constexpr uint64_t order_key(double value) {
  if (value != value) return UINT64_MAX;
  const auto bits = std::bit_cast<uint64_t>(value + 0.0);
  return bits >= kTopBit ? ~bits : bits | kTopBit;
}

// Equal keys are ordered by their index, so that any sorting algorithm gives one result.
struct Ranked {
  uint64_t key;
  int64_t index;

  auto operator<=>(const Ranked&) const = default;
};

// Puts the item that belongs at `position` there, and the lower ones before it.
void partition_ranked(std::span<Ranked> items, size_t position);

void sort_ranked(std::span<Ranked> items);

}  // namespace isonnx
