#pragma once

#include "cpu/dot/loops.h"

// Finding the links that a product may pass over.
//
// With a finite weight, a link whose activation is zero changes at most the sign of a sum that is
// zero. Each later link treats both zeros alike, and the chain's last + 0 settles the sign.
namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {

inline constexpr int kPieceLinks = 64;

// Bit k tells whether a[k] is not zero, for at most kPieceLinks.
ISONNX_INLINE uint64_t nonzero_bits(const float* a, int count) {
  uint64_t bits = 0;
  if (count == kPieceLinks) {
    ISONNX_UNROLL
    for (int k = 0; k < kPieceLinks; k += kLanes) {
      bits |= uint64_t{simd::lane_bits(simd::load(a + k) != 0.0f)} << k;
    }
    return bits;
  }
#pragma GCC unroll 1
  for (int k = 0; k < count; k += kLanes) {
    bits |= uint64_t{simd::lane_bits(load_up_to(a + k, count - k) != 0.0f)} << k;
  }
  return bits;
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
