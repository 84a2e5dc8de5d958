// The contract's sum is a warp's natural one: lane p holds partial sum p of 32.
#pragma once

#include <algorithm>
#include <cstdint>

#include "gpu/launch.cuh"

namespace isonnx::cuda {

inline constexpr int64_t kChunkLength = 65536;

ISONNX_DEVICE int lane_index() { return static_cast<int>(threadIdx.x % kWarpSize); }

// Folds by halves. The operations commute, so every lane ends with lane 0's result.
template <class T, class Combine>
ISONNX_DEVICE T fold_lanes(T partial, Combine combine) {
#pragma unroll
  for (int half = kWarpSize / 2; half > 0; half /= 2) {
    partial = combine(partial, __shfl_xor_sync(0xffffffff, partial, half));
  }
  return partial;
}

// Combines term(i) for i in [begin, end), where `begin` is a multiple of 32.
template <class T, class Term, class Combine>
ISONNX_DEVICE T combine_terms(int64_t begin, int64_t end, T partial, Term term, Combine combine) {
#pragma unroll 4
  for (int64_t i = begin + lane_index(); i < end; i += kWarpSize) {
    partial = combine(partial, term(i));
  }
  return fold_lanes(partial, combine);
}

// The sum of term(i) for i below `length`. The whole warp must call it.
template <class T, class Term>
ISONNX_DEVICE T warp_sum(int64_t length, Term term) {
  const auto add = [](T a, T b) { return a + b; };
  T partial = 0;
#pragma unroll 1
  for (int64_t begin = 0; begin < length; begin += kChunkLength) {
    const T sum = combine_terms(begin, std::min(length, begin + kChunkLength), T{0}, term, add);
    if (length <= kChunkLength) return sum;
    if (begin / kChunkLength % kWarpSize == lane_index()) partial += sum;
  }
  return fold_lanes(partial, add);
}

}  // namespace isonnx::cuda
