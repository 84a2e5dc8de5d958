// log, log1p, the inverse hyperbolic functions and pow.
#pragma once

#include "math/exponential.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace math {
namespace detail {

// x = 2^exponent * mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
template <class Real>
struct Factors {
  Real mantissa;
  Real exponent;
};

// Of a finite x > 0.
template <class Real>
ISONNX_INLINE Factors<Real> factorize(Real x) {
  using F = Format<Real>;
  const auto is_subnormal = x < power_of_two(Real(1.0f - F::kBias));
  const auto bits = simd::to_bits(simd::abs(simd::select(is_subnormal, x * F::kWhole, x)));
  const auto exponent = (bits - simd::to_bits(Constants<Real>::kSqrtHalf)) >> F::kMantissaBits;
  const Real shifted = simd::from_bits(exponent + simd::to_bits(F::kShifter));
  const Real shifter =
      simd::select(is_subnormal, Real(F::kShifter + F::kMantissaBits), Real(F::kShifter));
  return {simd::from_bits(bits - (exponent << F::kMantissaBits)), shifted - shifter};
}

// `logarithm` where x is finite and above 0, and what log(x) is elsewhere.
template <class Real>
ISONNX_INLINE Real with_log_limits(Real logarithm, Real x) {
  const Real limit = simd::select(x < 0.0f, Real(NAN), simd::select(x == 0.0f, Real(-INFINITY), x));
  return simd::select((x > 0.0f) & (x < INFINITY), logarithm, limit);
}

// log(2^exponent * mantissa), with about ten more bits than Real has.
template <class Real>
ISONNX_OUTLINE Pair<Real> log_pair(Pair<Real> mantissa, Real exponent) {
  using C = Constants<Real>;
  const Pair<Real> s = (mantissa + -1.0f) / (mantissa + 1.0f);
  const Pair<Real> square = s * s;
  const Real z = square.rounded();
  const Pair<Real> factor =
      ordered_sum(Real(C::kTwoThirdsPart0), C::kTwoThirdsPart1 + z * log_series_rest(z));
  const Pair<Real> whole = ordered_sum(exponent * C::kLn2Part0, exponent * C::kLn2Part1);
  return whole + (scaled(s, 2.0f) + (s * square) * factor);
}

// log(2^doublings * x)
template <class Real>
ISONNX_INLINE Real log_of_pair(Pair<Real> x, Real doublings = 0.0f) {
  const Factors<Real> factors = factorize(x.high);
  const Pair<Real> mantissa = {factors.mantissa, x.low * (factors.mantissa / x.high)};
  return with_log_limits(log_pair(mantissa, factors.exponent + doublings).high, x.high);
}

// log(a + sqrt(a^2 + offset)), for a >= 0.
template <class Real>
ISONNX_OUTLINE Real inverse_hyperbolic(Real a, float offset) {
  const auto is_large = a > 2 / Format<Real>::kTiny;
  const Pair<Real> sum = square_root(exact_product(a, a) + offset) + a;
  return log_of_pair(choose(is_large, pair_of(a), sum),
                     simd::select(is_large, Real(1.0f), Real(0.0f)));
}

// a^y, for a finite a > 0.
template <class Real>
ISONNX_INLINE Real positive_power(Real a, Real y) {
  const Factors<Real> factors = factorize(a);
  // So large an exponent overflows or underflows for every base but 1.
  constexpr auto kLargest = Format<Real>::kWhole * 4096;
  const Pair<Real> product = log_pair(pair_of(factors.mantissa), factors.exponent) *
                             pair_of(clamp(y, -kLargest, kLargest));
  const Real x = clamp(product.high, ExpLimits<Real>::kLowest, ExpLimits<Real>::kHighest);
  const Exponent<-1, Real> n(x * Constants<Real>::kLog2E);
  const Real low = simd::select(x == product.high, product.low, Real(0.0f));
  const Expansion<Real> rest = expand(x, n.value(), n.value() * Constants<Real>::kLn2Part1 - low);
  return scale_once(rest.precise_mantissa().high, n, x);
}

template <class Real>
ISONNX_OUTLINE Real general_power(Real x, Real y) {
  const Real a = simd::abs(x);
  const Real limit = simd::select((a == 0.0f) ^ (y < 0.0f), Real(0.0f), Real(INFINITY));
  Real power = simd::select((a == 0.0f) | (a == INFINITY), limit, positive_power(a, y));
  power = simd::select(is_odd(y), simd::copy_sign(power, x), power);
  const auto is_complex = (x < 0.0f) & (a < INFINITY) & (simd::floor(y) != y);
  power = simd::select(is_complex | (x != x) | (y != y), Real(NAN), power);
  power = simd::select((y == 0.0f) | (x == 1.0f), Real(1.0f), power);
  // A lane's result must not depend on whether its neighbours let pow() take a short cut.
  power = simd::select((y == 0.5f) & (x > 0.0f), simd::sqrt(x), power);
  return simd::select(y == 2.0f, x * x, simd::select(y == 3.0f, x * x * x, power));
}

}  // namespace detail

template <class Real>
ISONNX_INLINE Real log(Real x) {
  using namespace detail;
  const Factors<Real> factors = factorize(x);
  // With s = f / (2 + f), log(1 + f) = 2 s + s^3 p(s^2), and 2 s = f - (1 - s) f^2 / 2.
  // That keeps the rounding error of s out of the two largest terms.
  const Real f = factors.mantissa - 1.0f;
  const Real s = f / (2.0f + f);
  const Real z = s * s;
  const Real half_square = (0.5f * f) * f;
  const Real small =
      s * (half_square + z * log_series(z)) + factors.exponent * Constants<Real>::kLn2Part1;
  return with_log_limits(
      factors.exponent * Constants<Real>::kLn2Part0 + (f - (half_square - small)), x);
}

template <class Real>
ISONNX_INLINE Real log1p(Real x) {
  using namespace detail;
  const Real logarithm = log_of_pair(exact_sum(Real(1.0f), x));
  return simd::select(simd::abs(x) < Format<Real>::kTiny * Format<Real>::kTiny, x, logarithm);
}

template <class Real>
ISONNX_INLINE Real asinh(Real x) {
  const Real a = simd::abs(x);
  return simd::select(a < detail::Format<Real>::kTiny, x,
                      simd::copy_sign(detail::inverse_hyperbolic(a, 1.0f), x));
}

template <class Real>
ISONNX_INLINE Real acosh(Real x) {
  return simd::select(x < 1.0f, Real(NAN), detail::inverse_hyperbolic(x, -1.0f));
}

template <class Real>
ISONNX_OUTLINE Real atanh(Real x) {
  using namespace detail;
  const Real a = simd::abs(x);
  const Real logarithm = log_of_pair(exact_sum(Real(1.0f), a) / exact_sum(Real(1.0f), -a));
  return simd::select(a < Format<Real>::kTiny, x, simd::copy_sign(0.5f * logarithm, x));
}

// With the special cases of C's pow. The exponents 2, 3 and 1/2 give x * x, x * x * x and sqrt(x).
template <class Real>
ISONNX_INLINE Real pow(Real x, Real y) {
  if (simd::all(y == 2.0f)) return x * x;
  if (simd::all(y == 3.0f)) return x * x * x;
  if (simd::all((y == 0.5f) & (x > 0.0f))) return simd::sqrt(x);
  return detail::general_power(x, y);
}

}  // namespace math
}  // namespace ISONNX_ISA
}  // namespace isonnx
