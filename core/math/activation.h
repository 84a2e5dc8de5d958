// sigmoid, tanh, erf and softplus. Models spend much time in their float32 forms, which therefore
// use up most of the error that is allowed. The float64 forms follow the definitions, in pairs.
#pragma once

#include "math/logarithm.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace math {
namespace detail {

// e^r, for |r| <= ln(2) / 2. A function that divides anyway gets it for half the work.
template <class Real>
struct Fraction {
  Real numerator;
  Real denominator;
};

template <class Real>
ISONNX_INLINE Fraction<Real> exp_fraction(Real r) {
  const Real even = 2.0f + (r * r) * coth_series(r * r);
  return {even + r, even - r};
}

inline constexpr double kDominant = ExpLimits<double>::kDominant;
inline constexpr float kErfSeriesEnd = 0.9375f;

}  // namespace detail

template <class Real>
ISONNX_INLINE Real sigmoid(Real x) {
  using namespace detail;
  using C = Constants<Real>;
  x = clamp(x, ExpLimits<Real>::kLowest, ExpLimits<Real>::kDominant);
  const Exponent<kHeadroom, Real> n(x * C::kLog2E);
  const Fraction<Real> rest =
      exp_fraction((x - n.value() * C::kLn2Part0) - n.value() * C::kLn2Part1);
  const Real rising = rest.numerator * n.power();
  return rising / (rising + rest.denominator * power_of_two(Real(kHeadroom * 1.0f)));
}

ISONNX_OUTLINE double sigmoid(double x) {
  using namespace detail;
  if (x < -kDominant) return exp(x);
  const Pair<double> rising = exp_pair(simd::at_most(x, kDominant));
  return (rising / (rising + 1.0)).rounded();
}

template <class Real>
ISONNX_INLINE Real tanh(Real x) {
  using namespace detail;
  const Real a = simd::at_most(simd::abs(x), Real(10.0f));
  const Real near_zero = a + (a * (a * a)) * tanh_series(a * a);
  // 1 - 2 / (e^2a + 1). The error of a one-part ln(2) grows with n, but its effect shrinks faster.
  const Exponent<0, Real> n(a * (2 * Constants<Real>::kLog2E));
  const Fraction<Real> rest = exp_fraction((a + a) - n.value() * Constants<Real>::kLn2);
  const Real gap =
      (rest.denominator + rest.denominator) / (rest.numerator * n.power() + rest.denominator);
  return times_sign_of(simd::select(a < 0.6875f, near_zero, 1.0f - gap), x);
}

ISONNX_OUTLINE double tanh(double x) {
  using namespace detail;
  if (simd::abs(x) < Format<double>::kTiny) return x;
  const Pair<double> rising = exp_pair(simd::at_most(2 * simd::abs(x), kDominant));
  return simd::copy_sign(((rising + -1.0) / (rising + 1.0)).rounded(), x);
}

template <class Real>
ISONNX_INLINE Real erf(Real x) {
  using namespace detail;
  const Real a = simd::at_most(simd::abs(x), Real(4.0f));
  const Real near_zero = a + a * erf_series(a * a);
  const Real root = erfc_root(a - 1.0f);
  const Real near_one = 1.0f - (root * root) * (root * root);
  return times_sign_of(simd::select(a < kErfSeriesEnd, near_zero, near_one), x);
}

ISONNX_OUTLINE double erf(double x) {
  using namespace detail;
  const double a = simd::at_most(simd::abs(x), 6.0);
  if (a < kErfSeriesEnd) return simd::copy_sign(a + a * erf_series(a * a), x);
  return simd::copy_sign(1 - exp_nonpositive(-(a * a)) * erfc_factor(1 / (1 + a) - 0.5), x);
}

// log(1 + e^x)
template <class Real>
ISONNX_INLINE Real softplus(Real x) {
  // With s = e / (2 + e), log(1 + e) = 2 s + s^3 p(s^2), and 2 s = e - s e.
  const Real e = exp_nonpositive(-simd::abs(x));
  const Real s = e / (2.0f + e);
  return simd::relu(x) + (e - s * (e - (s * s) * detail::wide_log_series(s * s)));
}

ISONNX_OUTLINE double softplus(double x) {
  using namespace detail;
  if (x < -kDominant) return exp(x);
  return x > kDominant ? x : log_of_pair(exp_pair(x) + 1.0);
}

}  // namespace math
}  // namespace ISONNX_ISA
}  // namespace isonnx
