// The lane operations on plain float, double, int32_t and bool. Every instruction set has them,
// and they use nothing that CUDA device code cannot.
#pragma once

#include <math.h>

#include <cstdint>

#include "simd/target.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace simd {

template <class To, class From>
ISONNX_INLINE To bit_cast(From from) {
  return __builtin_bit_cast(To, from);
}

ISONNX_INLINE int32_t to_bits(float x) { return bit_cast<int32_t>(x); }
ISONNX_INLINE int64_t to_bits(double x) { return bit_cast<int64_t>(x); }
ISONNX_INLINE float from_bits(int32_t bits) { return bit_cast<float>(bits); }
ISONNX_INLINE double from_bits(int64_t bits) { return bit_cast<double>(bits); }

// Bit i is lane i.
ISONNX_INLINE uint32_t lane_bits(bool mask) { return mask ? 1 : 0; }
ISONNX_INLINE bool any(bool mask) { return mask; }
ISONNX_INLINE bool all(bool mask) { return mask; }
ISONNX_INLINE float select(bool mask, float yes, float no) { return mask ? yes : no; }
ISONNX_INLINE double select(bool mask, double yes, double no) { return mask ? yes : no; }
ISONNX_INLINE int32_t select(bool mask, int32_t yes, int32_t no) { return mask ? yes : no; }

template <class Real>
ISONNX_INLINE auto is_nan(Real x) {
  return x != x;
}

ISONNX_INLINE int32_t shift_right_logical(int32_t x, int count) {
  return static_cast<int32_t>(static_cast<uint32_t>(x) >> count);
}

ISONNX_INLINE float abs(float x) { return ::fabsf(x); }
ISONNX_INLINE double abs(double x) { return ::fabs(x); }
ISONNX_INLINE float copy_sign(float magnitude, float sign) { return ::copysignf(magnitude, sign); }
ISONNX_INLINE double copy_sign(double magnitude, double sign) {
  return ::copysign(magnitude, sign);
}
ISONNX_INLINE float sqrt(float x) { return ::sqrtf(x); }
ISONNX_INLINE double sqrt(double x) { return ::sqrt(x); }
ISONNX_INLINE float floor(float x) { return ::floorf(x); }
ISONNX_INLINE double floor(double x) { return ::floor(x); }
ISONNX_INLINE float ceil(float x) { return ::ceilf(x); }
ISONNX_INLINE double ceil(double x) { return ::ceil(x); }
ISONNX_INLINE float trunc(float x) { return ::truncf(x); }
ISONNX_INLINE double trunc(double x) { return ::trunc(x); }
// To the nearest whole number, ties to even.
ISONNX_INLINE float round(float x) { return ::rintf(x); }
ISONNX_INLINE double round(double x) { return ::rint(x); }

// One-instruction bounds. They return x itself when it is NaN or equal to the bound, so they
// stand for maximum and minimum only where the bound is neither NaN nor zero.
ISONNX_INLINE float at_least(float x, float low) { return x < low ? low : x; }
ISONNX_INLINE double at_least(double x, double low) { return x < low ? low : x; }
ISONNX_INLINE float at_most(float x, float high) { return high < x ? high : x; }
ISONNX_INLINE double at_most(double x, double high) { return high < x ? high : x; }

// IEEE 754-2019 maximum and minimum: NaN propagates, and -0 is less than +0.
ISONNX_INLINE float maximum(float a, float b) {
  return a == b ? from_bits(to_bits(a) & to_bits(b)) : (a > b || a != a ? a : b);
}
ISONNX_INLINE double maximum(double a, double b) {
  return a == b ? from_bits(to_bits(a) & to_bits(b)) : (a > b || a != a ? a : b);
}
ISONNX_INLINE float minimum(float a, float b) { return -maximum(-a, -b); }
ISONNX_INLINE double minimum(double a, double b) { return -maximum(-a, -b); }

ISONNX_INLINE float to_floats(int32_t x) { return static_cast<float>(x); }
// Truncates and saturates; NaN gives 0.
ISONNX_INLINE int32_t to_ints(float x) {
  if (x != x) return 0;
  return x >= 0x1p31f ? INT32_MAX : static_cast<int32_t>(at_least(x, -0x1p31f));
}

// a * b + c with one rounding, without the instruction. The product is exact in float64. The sum
// is rounded to odd, which keeps the evidence that the rounding to float32 needs.
ISONNX_INLINE float fma_in_software(float a, float b, float c) {
  const double product = static_cast<double>(a) * b;
  const double sum = product + c;
  const double addend_part = sum - product;
  const double error = (product - (sum - addend_part)) + (c - addend_part);
  if (!(abs(error) > 0)) return static_cast<float>(sum);
  const int64_t toward_zero = to_bits(sum) - ((error < 0) != (sum < 0));
  return static_cast<float>(from_bits(toward_zero | 1));
}

// a * b + c with one rounding.
ISONNX_INLINE float fma(float a, float b, float c) {
#ifdef __wasm__
  return fma_in_software(a, b, c);
#else
  return ::fmaf(a, b, c);
#endif
}

}  // namespace simd
}  // namespace ISONNX_ISA
}  // namespace isonnx
