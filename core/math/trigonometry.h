// sin, cos, tan and their inverses.
#pragma once

#include <cstdint>

#include "math/coefficients.h"
#include "math/pair.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace math {
namespace detail {

template <class Real>
ISONNX_INLINE Pair<Real> half_pi() {
  return {Constants<Real>::kHalfPiPart0, Constants<Real>::kHalfPiPart1};
}

// An angle of `quarters` times pi / 2, give or take whole turns, and a rest of up to about pi / 4.
template <class Real>
struct Angle {
  Real quarters;
  Pair<Real> rest;
};

// Below this, the number of quarters has exact products with the short slices of pi / 2.
template <class Real>
inline constexpr float kModerateAngle = kIsDouble<Real> ? 0x1.8p21f : 0x1.8p13f;

template <class Real>
ISONNX_INLINE Angle<Real> reduce_moderate(Real a) {
  using C = Constants<Real>;
  const Real n = (a * C::kTwoOverPi + Format<Real>::kShifter) - Format<Real>::kShifter;
  // Each subtraction is exact where much cancels, and elsewhere its error is recovered.
  const Real exact = (a - n * C::kHalfPiSlice0) - n * C::kHalfPiSlice1;
  const Pair<Real> third = ordered_sum(exact, n * -C::kHalfPiSlice2);
  const Pair<Real> fourth = ordered_sum(third.high, n * -C::kHalfPiSlice3);
  return {n, {fourth.high, (third.low + fourth.low) - n * C::kHalfPiSlice4}};
}

// Payne and Hanek's method, for any a >= 1. Multiplied by a, the earlier bits of 2 / pi make only
// whole turns, and the later ones too little to matter, so a window of 192 bits suffices.
ISONNX_OUTLINE Angle<double> reduce_large(double a) {
  using Wide = unsigned __int128;
  if (a == INFINITY) return {0, {NAN, NAN}};
  const auto bits = static_cast<uint64_t>(simd::to_bits(a));
  const uint64_t mantissa = (bits << 12 >> 12) | uint64_t{1} << 52;
  const int first_bit = static_cast<int>(bits >> 52) - (1023 + 52) + 62;
  const auto product = [&](int part) {
    const int word = first_bit / 64 + part;
    const Wide two_words = Wide{two_over_pi_word(word)} << 64 | two_over_pi_word(word + 1);
    return Wide{mantissa} * static_cast<uint64_t>(two_words << (first_bit % 64) >> 64);
  };
  // In units of 2^-128 turns.
  const Wide turn = (product(0) << 64) + product(1) + (product(2) >> 64);
  const auto quarters = static_cast<int>((turn + (Wide{1} << 125)) >> 126);
  const auto fraction = static_cast<__int128>(turn << 2);
  const auto digits = [](__int128 value) {
    return static_cast<double>(static_cast<int64_t>(value));
  };
  constexpr int64_t kLow43 = (int64_t{1} << 43) - 1;
  const Pair<double> rest =
      exact_sum(digits(fraction >> 86) * 0x1p-42, digits(fraction >> 43 & kLow43) * 0x1p-85) +
      digits(fraction & kLow43) * 0x1p-128;
  return {static_cast<double>(quarters), rest * half_pi<double>()};
}

// Of a >= 0.
ISONNX_INLINE Angle<double> reduce(double a) {
  return a > kModerateAngle<double> ? reduce_large(a) : reduce_moderate(a);
}

ISONNX_OUTLINE Angle<float> reduce_large(float a) {
  const Angle<double> angle = reduce(static_cast<double>(a));
  const auto high = static_cast<float>(angle.rest.high);
  const auto low = static_cast<float>((angle.rest.high - high) + angle.rest.low);
  return {static_cast<float>(angle.quarters), {high, low}};
}

ISONNX_INLINE Angle<float> reduce(float a) {
  return a > kModerateAngle<float> ? reduce_large(a) : reduce_moderate(a);
}

#ifndef ISONNX_ISA_SCALAR
ISONNX_OUTLINE Angle<simd::Floats> reduce_each_lane(simd::Floats a) {
  float parts[3][simd::kLanes];
  for (int i = 0; i < simd::kLanes; ++i) {
    const Angle<float> angle = reduce(simd::lane(a, i));
    parts[0][i] = angle.quarters;
    parts[1][i] = angle.rest.high;
    parts[2][i] = angle.rest.low;
  }
  return {simd::load(parts[0]), {simd::load(parts[1]), simd::load(parts[2])}};
}

ISONNX_INLINE Angle<simd::Floats> reduce(simd::Floats a) {
  return simd::any(a > kModerateAngle<float>) ? reduce_each_lane(a) : reduce_moderate(a);
}
#endif

// Both are a leading term and a correction, which may be as much as a tenth of it.
template <class Real>
struct SineAndCosine {
  Pair<Real> sine;
  Pair<Real> cosine;
};

template <class Real>
ISONNX_INLINE SineAndCosine<Real> sine_and_cosine(Pair<Real> r) {
  const Real z = r.high * r.high;
  const Pair<Real> parabola = ordered_sum(Real(1.0f), -0.5f * z);
  return {{r.high, (r.high * z) * sin_series(z) + r.low * parabola.high},
          {parabola.high, (z * z) * cos_series(z) + (parabola.low - r.high * r.low)}};
}

// Moves the lowest bit but `index` of a small whole number to the sign.
template <class Real>
ISONNX_INLINE auto bit_as_sign(Real whole, int index) {
  using F = Format<Real>;
  constexpr int kSignBit = 8 * sizeof(typename F::Bits) - 1;
  return simd::to_bits(whole + F::kShifter) >> index << kSignBit;
}

template <class Real>
ISONNX_INLINE Real sine_of(Angle<Real> angle) {
  const SineAndCosine<Real> rest = sine_and_cosine(angle.rest);
  const Real value =
      simd::select(bit_as_sign(angle.quarters, 0) < 0, rest.cosine.rounded(), rest.sine.rounded());
  return simd::from_bits(simd::to_bits(value) ^ bit_as_sign(angle.quarters, 1));
}

template <class Real>
ISONNX_INLINE Real cosine_of(Angle<Real> angle) {
  return sine_of(Angle<Real>{angle.quarters + 1.0f, angle.rest});
}

// The angle of the point (x, y), for x >= 0 and y >= 0, measured from the nearest of the two axes
// and the diagonal.
template <class Real>
ISONNX_OUTLINE Pair<Real> angle_of(Pair<Real> x, Pair<Real> y) {
  constexpr float kSlope = 0.4142f;
  const auto is_flat = y.high < kSlope * x.high;
  const auto is_steep = x.high < kSlope * y.high;
  const Pair<Real> t = choose(is_flat, y, choose(is_steep, -x, y + -x)) /
                       choose(is_flat, x, choose(is_steep, y, y + x));
  const Real z = t.high * t.high;
  const Real quarters =
      simd::select(is_flat, Real(0.0f), simd::select(is_steep, Real(1.0f), Real(0.5f)));
  return scaled(half_pi<Real>(), quarters) +
         Pair<Real>{t.high, (t.high * z) * atan_series(z) + t.low * (1.0f - z)};
}

// sqrt(1 - x^2)
template <class Real>
ISONNX_INLINE Pair<Real> other_leg(Real x) {
  return square_root(-exact_product(x, x) + 1.0f);
}

}  // namespace detail

template <class Real>
ISONNX_INLINE Real sin(Real x) {
  return detail::times_sign_of(detail::sine_of(detail::reduce(simd::abs(x))), x);
}

template <class Real>
ISONNX_INLINE Real cos(Real x) {
  return detail::cosine_of(detail::reduce(simd::abs(x)));
}

template <class Real>
ISONNX_OUTLINE Real tan(Real x) {
  using namespace detail;
  const Angle<Real> angle = reduce(simd::abs(x));
  const SineAndCosine<Real> rest = sine_and_cosine(angle.rest);
  const Pair<Real> sine = exact_sum(rest.sine.high, rest.sine.low);
  const Pair<Real> cosine = ordered_sum(rest.cosine.high, rest.cosine.low);
  const auto is_turned = bit_as_sign(angle.quarters, 0) < 0;
  return times_sign_of(
      (choose(is_turned, -cosine, sine) / choose(is_turned, sine, cosine)).rounded(), x);
}

template <class Real>
ISONNX_INLINE Real asin(Real x) {
  using namespace detail;
  return simd::copy_sign(angle_of(other_leg(x), pair_of(simd::abs(x))).high, x);
}

template <class Real>
ISONNX_INLINE Real acos(Real x) {
  using namespace detail;
  const Pair<Real> angle = angle_of(pair_of(simd::abs(x)), other_leg(x));
  return simd::select(x < 0.0f, (scaled(half_pi<Real>(), 2.0f) + -angle).high, angle.high);
}

template <class Real>
ISONNX_INLINE Real atan(Real x) {
  using namespace detail;
  const Real a = simd::at_most(simd::abs(x), Real(0x1p60f));
  return simd::copy_sign(angle_of(pair_of(Real(1.0f)), pair_of(a)).high, x);
}

}  // namespace math
}  // namespace ISONNX_ISA
}  // namespace isonnx
