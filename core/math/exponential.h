// exp, expm1, sinh and cosh.
#pragma once

#include "math/coefficients.h"
#include "math/pair.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace math {
namespace detail {

// Small results are first made this many powers of two too large, so that they round only once
// into the subnormal range. The number is odd, which makes exp's two shifters round ties alike.
inline constexpr int kHeadroom = 65;

template <class Real>
struct ExpLimits {
  using F = Format<Real>;
  // Here 2^(n + kHeadroom) has the bits of 0. Multiplying by that is fast, and underflow is not.
  static constexpr F::Scalar kLowest = -(F::kBias + kHeadroom) * Constants<Real>::kLn2;
  static constexpr F::Scalar kHighest = (F::kBias + 2.25f) * Constants<Real>::kLn2;
  // Beyond this, the smaller of 1 and e^x is lost in their sum.
  static constexpr F::Scalar kDominant = (F::kMantissaBits + 5) * Constants<Real>::kLn2;
};

// The whole number n that is nearest to a quotient.
template <int kOffset, class Real>
struct Exponent {
  using F = Format<Real>;
  static constexpr F::Scalar kShifter = F::kShifter + F::kBias + kOffset;

  ISONNX_INLINE explicit Exponent(Real quotient) : shifted(quotient + kShifter) {}
  ISONNX_INLINE Real value() const { return shifted - kShifter; }
  // 2^(n + kOffset)
  ISONNX_INLINE Real power() const {
    return simd::from_bits(simd::to_bits(shifted) << F::kMantissaBits);
  }

  Real shifted;
};

// e^x = 2^n (1 + head + tail), where head is exact.
template <class Real>
struct Expansion {
  Real head;
  Real tail;

  ISONNX_INLINE Real mantissa() const { return 1.0f + (head + tail); }
  ISONNX_INLINE Pair<Real> precise_mantissa() const { return ordered_sum(Real(1.0f), head) + tail; }
};

// Of x - excess, for an excess far below 1.
template <class Real>
ISONNX_INLINE Expansion<Real> expand(Real x, Real n, Real excess) {
  const Real head = x - n * Constants<Real>::kLn2Part0;
  const Real r = head - excess;
  return {head, (r * r) * exp_series(r) - excess};
}

template <class Real>
ISONNX_INLINE Expansion<Real> expand(Real x, Real n) {
  return expand(x, n, n * Constants<Real>::kLn2Part1);
}

// mantissa * 2^n with one rounding, where n is negative only if x is.
template <class Real>
ISONNX_INLINE Real scale_once(Real mantissa, Exponent<-1, Real> n, Real x) {
  using F = Format<Real>;
  const auto lift = (simd::to_bits(x) >> (8 * sizeof(typename F::Bits) - 1)) & (kHeadroom + 1);
  const Real first = simd::from_bits((simd::to_bits(n.shifted) + lift) << F::kMantissaBits);
  return (mantissa * first) * simd::from_bits((F::kBias + 1 - lift) << F::kMantissaBits);
}

// For x within kDominant or so.
template <class Real>
ISONNX_INLINE Pair<Real> exp_pair(Real x) {
  const Exponent<0, Real> n(x * Constants<Real>::kLog2E);
  return scaled(expand(x, n.value()).precise_mantissa(), n.power());
}

// (e^a + sign * e^-a) / 2, for a >= 0.
template <class Real>
ISONNX_OUTLINE Real hyperbolic(Real a, float sign) {
  a = simd::at_most(a, Real(ExpLimits<Real>::kHighest));
  const Exponent<-2, Real> n(a * Constants<Real>::kLog2E);
  const Pair<Real> rising = expand(a, n.value()).precise_mantissa();
  const Real gap = power_of_two(-2.0f * simd::at_most(n.value(), Real(32.0f)));
  const Pair<Real> falling = pair_of(sign * gap) / rising;
  return ((rising + falling).high * n.power()) * 2.0f;
}

}  // namespace detail

template <class Real>
ISONNX_INLINE Real exp(Real x) {
  using namespace detail;
  x = clamp(x, ExpLimits<Real>::kLowest, ExpLimits<Real>::kHighest);
  const Exponent<-1, Real> n(x * Constants<Real>::kLog2E);
  return scale_once(expand(x, n.value()).mantissa(), n, x);
}

// The bits of exp(x) for x <= 0 and for NaN, with less work.
template <class Real>
ISONNX_INLINE Real exp_nonpositive(Real x) {
  using namespace detail;
  x = simd::at_least(x, Real(ExpLimits<Real>::kLowest));
  const Exponent<kHeadroom, Real> n(x * Constants<Real>::kLog2E);
  return (expand(x, n.value()).mantissa() * n.power()) * power_of_two(Real(-kHeadroom * 1.0f));
}

template <class Real>
ISONNX_INLINE Real expm1(Real x) {
  using namespace detail;
  x = clamp(x, -ExpLimits<Real>::kDominant, (Format<Real>::kBias + 1.25f) * Constants<Real>::kLn2);
  // Half of the result is computed, since 2^n itself may overflow.
  const Exponent<-1, Real> n(x * Constants<Real>::kLog2E);
  const Expansion<Real> rest = expand(x, n.value());
  const Real half = ((n.power() - 0.5f) + n.power() * rest.head) + n.power() * rest.tail;
  return simd::select(simd::abs(x) < Format<Real>::kTiny * Format<Real>::kTiny, x, half + half);
}

template <class Real>
ISONNX_INLINE Real sinh(Real x) {
  const Real a = simd::abs(x);
  return simd::select(a < detail::Format<Real>::kTiny, x,
                      simd::copy_sign(detail::hyperbolic(a, -1.0f), x));
}

template <class Real>
ISONNX_INLINE Real cosh(Real x) {
  return detail::hyperbolic(simd::abs(x), 1.0f);
}

}  // namespace math
}  // namespace ISONNX_ISA
}  // namespace isonnx
