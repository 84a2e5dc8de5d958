#pragma once

#include "cpu/dot/loops.h"

// With few rows, memory sets the pace, and one core draws most from several streams at once. So a
// tile of weights is loaded once and stays in registers, while the rows' chains wait in the cache.
namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {

// Row i has its activations from a + i * a_stride on, and its chains from sums + i * stride on.
template <bool kFused, int kLinks, int kVectors>
ISONNX_INLINE void add_tile(const Floats (&weights)[kLinks][kVectors], const float* a,
                            ptrdiff_t a_stride, float* sums, ptrdiff_t stride, int rows) {
#pragma GCC unroll 1
  do {
    Floats chains[kVectors];
    ISONNX_UNROLL
    for (int v = 0; v < kVectors; ++v) chains[v] = simd::load(sums + v * kLanes);
    ISONNX_UNROLL
    for (int k = 0; k < kLinks; ++k) {
      if (kHasShortBlocks && k == 4 && rows == -1) [[unlikely]]
        return;
      const Floats x = a[k];
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v)
        chains[v] = add_product<kFused>(chains[v], x, weights[k][v]);
    }
    ISONNX_UNROLL
    for (int v = 0; v < kVectors; ++v) simd::store(sums + v * kLanes, chains[v]);
    a = opaque(a + a_stride);
    sums = opaque(sums + stride);
    rows = opaque(rows - 1);
  } while (rows > 0);
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
