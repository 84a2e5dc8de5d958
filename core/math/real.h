// What lets a function be written once for a type Real that is float, simd::Floats or double.
#pragma once

#include <cstdint>
#include <type_traits>

#include "simd/simd.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace math {
namespace detail {

template <class Real>
inline constexpr bool kIsDouble = std::is_same_v<Real, double>;

template <class Real>
struct Format {
  using Scalar = std::conditional_t<kIsDouble<Real>, double, float>;
  using Bits = decltype(simd::to_bits(Scalar()));

  static constexpr int kMantissaBits = kIsDouble<Real> ? 52 : 23;
  static constexpr int kBias = kIsDouble<Real> ? 1023 : 127;
  // From here on, every number is whole.
  static constexpr Scalar kWhole = Bits{1} << kMantissaBits;
  // Adding this rounds a small number to a whole one, which the sum's low bits then hold.
  static constexpr Scalar kShifter = Scalar{1.5} * kWhole;
  // The square of a smaller number is lost when it is added to 1.
  static constexpr Scalar kTiny = kIsDouble<Real> ? 0x1p-27 : 0x1p-12;
};

// c0 + c1 x + c2 x^2 + ..., in pairs of terms, which halves the latency of Horner's rule.
template <class Real, class Scalar, class... Rest>
ISONNX_INLINE Real polynomial(Real x, Scalar c0, Scalar c1, Rest... rest) {
  const Real first_two = c0 + c1 * x;
  if constexpr (sizeof...(Rest) == 0) {
    return first_two;
  } else if constexpr (sizeof...(Rest) == 1) {
    return first_two + (x * x) * Real(rest...);
  } else {
    return first_two + (x * x) * polynomial(x, rest...);
  }
}

// 2^n, for a whole n in the range of the normal numbers.
template <class Real>
ISONNX_INLINE Real power_of_two(Real n) {
  using F = Format<Real>;
  return simd::from_bits(simd::to_bits(n + (F::kShifter + F::kBias)) << F::kMantissaBits);
}

template <class Real>
ISONNX_INLINE Real clamp(Real x, typename Format<Real>::Scalar low,
                         typename Format<Real>::Scalar high) {
  return simd::at_most(simd::at_least(x, Real(low)), Real(high));
}

// -x where `source` has its sign bit set, and x elsewhere.
template <class Real>
ISONNX_INLINE Real times_sign_of(Real x, Real source) {
  const auto sign = simd::to_bits(source) ^ simd::to_bits(simd::abs(source));
  return simd::from_bits(simd::to_bits(x) ^ sign);
}

template <class Real>
ISONNX_INLINE auto is_odd(Real x) {
  const auto is_whole = simd::floor(x) == x;
  const auto halves_unevenly = simd::floor(0.5f * x) != 0.5f * x;
  return is_whole & halves_unevenly;
}

}  // namespace detail

}  // namespace math
}  // namespace ISONNX_ISA
}  // namespace isonnx
