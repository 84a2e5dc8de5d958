#pragma once

#include "cpu/dot/dot_kernels.h"
#include "simd/simd.h"

// Loops over registers must unroll, or their arrays would live in memory.
#define ISONNX_UNROLL _Pragma("GCC unroll 32")

// What the files of this folder share. `kFused` is the numerics profile.
namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {

using simd::Floats;
using simd::Ints;
using simd::kLanes;

// These two have 32 registers.
#if defined(ISONNX_ISA_AVX512) || defined(ISONNX_ISA_NEON)
inline constexpr int kPanelVectors = 4;
#else
inline constexpr int kPanelVectors = 2;
#endif
inline constexpr int kPanelWidth = kPanelVectors * kLanes;

template <class Number>
ISONNX_INLINE Number lesser(Number a, Number b) {
  return b < a ? b : a;
}
template <class Number>
ISONNX_INLINE Number greater(Number a, Number b) {
  return a < b ? b : a;
}

// One link of a chain.
template <bool kFused>
ISONNX_INLINE Floats add_product(Floats sum, Floats a, Floats b) {
  if constexpr (kFused) {
#if defined(ISONNX_ISA_AVX2) || defined(ISONNX_ISA_AVX512)
    // Given the choice of which operand to overwrite, GCC shuffles the sums about and spills some.
    asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sum.native) : "v"(a.native), "v"(b.native));
    return sum;
#else
    return simd::fma(a, b, sum);
#endif
  } else {
    return sum + a * b;
  }
}

// Likewise, in one instruction where there is one.
template <bool kFused>
ISONNX_INLINE Floats add_loaded_product(Floats sum, Floats a, const float* b) {
#if defined(ISONNX_ISA_AVX2) || defined(ISONNX_ISA_AVX512)
  if constexpr (kFused) {
    const auto& operand = *reinterpret_cast<const simd::UnalignedFloats*>(b);
    asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sum.native) : "v"(a.native), "m"(operand));
    return sum;
  }
#endif
  return add_product<kFused>(sum, a, simd::load(b));
}

// For a count of at least 1, which may be more than a vector.
ISONNX_INLINE Floats load_up_to(const float* source, int count) {
  if (count >= kLanes) [[likely]]
    return simd::load(source);
  return simd::load_partial(source, count);
}
ISONNX_INLINE void store_up_to(float* target, Floats x, int count) {
  if (count >= kLanes) [[likely]]
    return simd::store(target, x);
#ifdef ISONNX_ISA_AVX2
  // A masked store takes dozens of cycles on Zen.
  __m128 part = _mm256_castps256_ps128(x.native);
  if (count & 4) {
    _mm_storeu_ps(target, part);
    part = _mm256_extractf128_ps(x.native, 1);
  }
  if (count & 2) {
    _mm_storel_pi(reinterpret_cast<__m64*>(target + (count & 4)), part);
    part = _mm_movehl_ps(part, part);
  }
  if (count & 1) _mm_store_ss(target + (count & 6), part);
#else
  simd::store_partial(target, x, count);
#endif
}

// What to add at the end of a chain: sum + (bias + 0) has the bits of (sum + 0) + bias.
ISONNX_INLINE Floats last_addend(const float* bias, ptrdiff_t column, int count) {
  return bias == nullptr ? Floats(0.0f) : load_up_to(bias + column, count) + 0.0f;
}

template <int kCount>
ISONNX_INLINE void apply_bounds(const Bounds* bounds, Floats* results) {
  if (bounds == nullptr) return;
  const Floats low = bounds->low;
  const Floats high = bounds->high;
  ISONNX_UNROLL
  for (int i = 0; i < kCount; ++i)
    results[i] = simd::at_most(simd::at_least(results[i], low), high);
}

// Hides what the WebAssembly compilers know of a value, where they would make slower code from it.
// They compute a loop's addresses by additions instead of using the loads' constant offsets, take
// the slow unsigned conversion for integers that cannot be negative, and inline any function that
// has one caller, until its loops are short of registers.
template <class Value>
ISONNX_INLINE Value opaque(Value value) {
#ifdef __wasm__
  asm("" : "+r"(value));
#endif
  return value;
}

// Node 20's V8 loads all of a basic block's operands before it computes anything, and has 15 vector
// registers for them and the sums. An exit that is never taken ends a block.
#ifdef __wasm__
inline constexpr bool kHasShortBlocks = true;
#else
inline constexpr bool kHasShortBlocks = false;
#endif

template <bool kFused>
void multiply(const Product& product);
// Returns how many columns are done, which is none unless a has enough zeros.
template <bool kFused>
int multiply_sparse(const Product& product);
// The fused profile, for WebAssembly engines that have no FMA instruction.
void multiply_in_float64(const Product& product);
void copy_matrix(const MatrixCopy& copy);
template <bool kFused>
void multiply_thin(const ThinProduct& product);
template <bool kFused>
void multiply_narrow(const NarrowProduct& product);
void widen(const NarrowPanels& b, ptrdiff_t first, int rows, float* panels);
template <bool kFused>
void multiply_planes(const PlanarProduct& product);
template <bool kFused>
void depthwise_line(const DepthwiseLine& line);
template <bool kFused>
void depthwise_pixel(const DepthwisePixel& pixel);
void multiply_doubles(const DoubleProduct& product);
void pack_bytes(const ByteMatrix& b, ptrdiff_t depth, int columns, uint32_t* words);
void multiply_integers(const IntegerProduct& product);
void dequantize(const BlockWeights& weights, ptrdiff_t first, int rows, float* panels);
template <bool kFused>
void multiply_row_by_blocks(const BlockProduct& product);
template <bool kFused>
void multiply_blocks(const BlockProduct& product);
// The fused profile, for WebAssembly engines that have the relaxed dot product but no FMA.
void multiply_blocks_without_fma(const BlockProduct& product);

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
