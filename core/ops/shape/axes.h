#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/shapes.h"

namespace isonnx {

// 0, 1, and so on.
inline Axes first_axes(size_t count) {
  Axes axes;
  for (size_t axis = 0; axis < count; ++axis) axes.push_back(static_cast<int64_t>(axis));
  return axes;
}

// The listed axes of [N, C, ...], or else all of them, numbered as the tensor stores them.
inline Axes stored_axes(const std::optional<Axes>& listed, size_t rank, bool channels_last) {
  Axes axes = listed ? normalize_axes(*listed, rank) : first_axes(rank);
  for (int64_t& axis : axes) {
    if (channels_last && axis > 0) axis = axis == 1 ? static_cast<int64_t>(rank) - 1 : axis - 1;
  }
  return axes;
}

}  // namespace isonnx
