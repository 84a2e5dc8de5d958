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

// The remainder with the dividend's sign. It is exact, so every C library gives the same.
ISONNX_INLINE float fmod(float x, float y) { return ::fmodf(x, y); }
ISONNX_INLINE double fmod(double x, double y) { return ::fmod(x, y); }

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

template <class Real>
ISONNX_INLINE Real round_to_float16(Real x) {
  return simd::widen_float16(simd::narrow_to_float16(x));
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
