#pragma once

#include <cstdint>

#include "backend/problems.h"
#include "simd/target.h"

namespace isonnx {
inline namespace ISONNX_ISA {

// Taps at first, first + dilation and so on.
struct TapRange {
  int64_t first;
  int64_t count;
};

// The taps of one output that lie from `low` up to, but without, `high`.
ISONNX_INLINE TapRange taps_between(const WindowAxis& axis, int64_t output, int64_t low,
                                    int64_t high) {
  const auto taps_before = [&](int64_t distance) -> int64_t {
    if (distance <= 0) return 0;
    const int64_t taps = axis.dilation == 1 ? distance : (distance - 1) / axis.dilation + 1;
    return taps < axis.taps ? taps : axis.taps;
  };
  const int64_t start = output * axis.stride - axis.pad_begin;
  const int64_t skipped = taps_before(low - start);
  const int64_t count = taps_before(high - start) - skipped;
  return {count > 0 ? start + skipped * axis.dilation : 0, count};
}

ISONNX_INLINE TapRange taps_in_input(const WindowAxis& axis, int64_t output) {
  return taps_between(axis, output, 0, axis.input);
}

ISONNX_INLINE TapRange taps_in_padded_input(const WindowAxis& axis, int64_t output) {
  return taps_between(axis, output, -axis.pad_begin, axis.input + axis.pad_end);
}

}  // namespace ISONNX_ISA
}  // namespace isonnx
