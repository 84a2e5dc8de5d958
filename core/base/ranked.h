#pragma once

#include <compare>
#include <cstdint>
#include <span>

namespace isonnx {

// Equal keys are ordered by their index, so that any sorting algorithm gives one result.
struct Ranked {
  uint64_t key;
  int64_t index;

  auto operator<=>(const Ranked&) const = default;
};

void sort_ranked(std::span<Ranked> items);

}  // namespace isonnx
