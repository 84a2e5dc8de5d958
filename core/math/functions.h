// The elementary functions. Each takes float, simd::Floats or double, runs in device code too, and
// uses only + - * / and sqrt, so its bits are the same everywhere. Call them as math::name.
// docs/numerics/functions.md gives their errors.
#pragma once

#include <math.h>

#include "math/activation.h"
#include "math/exponential.h"
#include "math/formats.h"
#include "math/logarithm.h"
#include "math/trigonometry.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace math {

// The exact remainder with the dividend's sign, by long division of the significands.
// CUDA's fmod would bring in approximate instructions.
ISONNX_OUTLINE double fmod(double x, double y) {
  if (!(simd::abs(x) < INFINITY && simd::abs(y) > 0)) return NAN;
  if (simd::abs(x) < simd::abs(y)) return x;
  const auto split = [](double value, uint64_t& significand) {
    const int64_t bits = simd::to_bits(simd::abs(value));
    const int64_t exponent = bits >> 52 > 0 ? bits >> 52 : 1;
    significand = static_cast<uint64_t>(bits - ((exponent - 1) << 52));
    return exponent;
  };
  uint64_t rest = 0;
  uint64_t divisor = 0;
  const int64_t exponent = split(y, divisor);
  int64_t distance = split(x, rest) - exponent;
  do {
    const int64_t step = distance < 11 ? distance : 11;
    rest = (rest << step) % divisor;
    distance -= step;
  } while (distance > 0);
  return simd::copy_sign(static_cast<double>(rest) * 0x1p-52 * simd::from_bits(exponent << 52), x);
}
ISONNX_INLINE float fmod(float x, float y) {
  return static_cast<float>(fmod(double{x}, double{y}));
}

#ifndef ISONNX_ISA_SCALAR
ISONNX_OUTLINE simd::Floats fmod(simd::Floats x, simd::Floats y) {
  float remainders[simd::kLanes];
  for (int i = 0; i < simd::kLanes; ++i) remainders[i] = fmod(simd::lane(x, i), simd::lane(y, i));
  return simd::load(remainders);
}
#endif

// The remainder with the divisor's sign.
template <class Real>
ISONNX_INLINE Real mod(Real x, Real y) {
  const Real remainder = math::fmod(x, y);
  const auto has_other_sign = (remainder != 0.0f) & ((remainder < 0.0f) ^ (y < 0.0f));
  return simd::copy_sign(simd::select(has_other_sign, remainder + y, remainder), y);
}

// Adding a number that is 2^13 times as large rounds off the 13 bits that float16 lacks.
template <class Real>
ISONNX_INLINE Real round_to_float16(Real x) {
  const Real magnitude = simd::abs(x);
  const Real binade = simd::from_bits(simd::to_bits(x) & 0x7f800000);
  const Real shifter = detail::clamp(binade, 0x1p-14f, 0x1p16f) * 0x1p13f;
  const Real rounded = (magnitude + shifter) - shifter;
  // From 2^16 on, the first product overflows.
  return simd::copy_sign(rounded * 0x1p112f * 0x1p-112f, x);
}
ISONNX_INLINE double round_to_float16(double x) { return convert<double>(convert<Float16>(x)); }

template <class Real>
ISONNX_INLINE Real round_to_bfloat16(Real x) {
  return simd::widen_bfloat16(simd::narrow_to_bfloat16(x));
}
ISONNX_INLINE double round_to_bfloat16(double x) { return convert<double>(convert<BFloat16>(x)); }

}  // namespace math
}  // namespace ISONNX_ISA
}  // namespace isonnx
