// Numbers of twice the precision, held as the unevaluated sum of two, without FMA.
#pragma once

#include "math/real.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace math {
namespace detail {

template <class Real>
struct Pair {
  Real high;
  Real low;  // Far smaller, and so its own rounding errors do not count.

  ISONNX_INLINE Real rounded() const { return high + low; }
};

// Exact if a is 0 or its exponent is not below b's.
template <class Real>
ISONNX_INLINE Pair<Real> ordered_sum(Real a, Real b) {
  const Real sum = a + b;
  return {sum, (a - sum) + b};
}

template <class Real>
ISONNX_INLINE Pair<Real> exact_sum(Real a, Real b) {
  const Real sum = a + b;
  const Real part_of_b = sum - a;
  return {sum, (a - (sum - part_of_b)) + (b - part_of_b)};
}

template <class Real>
ISONNX_INLINE Real upper_half(Real x) {
  using F = Format<Real>;
  return simd::from_bits(simd::to_bits(x) & -(typename F::Bits{2} << (F::kMantissaBits / 2)));
}

// Dekker's product. Halving by a mask cannot overflow, as halving by a multiplication can.
template <class Real>
ISONNX_INLINE Pair<Real> exact_product(Real a, Real b) {
  const Real a_high = upper_half(a);
  const Real b_high = upper_half(b);
  const Real a_low = a - a_high;
  const Real b_low = b - b_high;
  const Real product = a * b;
  return {product,
          (((a_high * b_high - product) + a_high * b_low) + a_low * b_high) + a_low * b_low};
}

template <class Real>
ISONNX_INLINE Pair<Real> operator-(Pair<Real> a) {
  return {-a.high, -a.low};
}

template <class Real>
ISONNX_INLINE Pair<Real> operator+(Pair<Real> a, Pair<Real> b) {
  const Pair<Real> sum = exact_sum(a.high, b.high);
  return ordered_sum(sum.high, sum.low + (a.low + b.low));
}

template <class Real>
ISONNX_INLINE Pair<Real> operator+(Pair<Real> a, std::type_identity_t<Real> b) {
  const Pair<Real> sum = exact_sum(a.high, b);
  return ordered_sum(sum.high, sum.low + a.low);
}

template <class Real>
ISONNX_INLINE Pair<Real> operator*(Pair<Real> a, Pair<Real> b) {
  const Pair<Real> product = exact_product(a.high, b.high);
  return {product.high, product.low + (a.high * b.low + a.low * b.high)};
}

template <class Real>
ISONNX_INLINE Pair<Real> operator/(Pair<Real> a, Pair<Real> b) {
  const Real quotient = a.high / b.high;
  const Pair<Real> back = exact_product(quotient, b.high);
  return {quotient, (((a.high - back.high) - back.low) + (a.low - quotient * b.low)) / b.high};
}

template <class Real>
ISONNX_INLINE Pair<Real> pair_of(Real x) {
  return {x, Real(0.0f)};
}

// Exact for a factor that is a power of two.
template <class Real>
ISONNX_INLINE Pair<Real> scaled(Pair<Real> a, std::type_identity_t<Real> factor) {
  return {a.high * factor, a.low * factor};
}

template <class Real>
ISONNX_INLINE Pair<Real> square_root(Pair<Real> a) {
  const Real root = simd::sqrt(a.high);
  const Pair<Real> back = exact_product(root, root);
  const Real rest = ((a.high - back.high) - back.low) + a.low;
  return {root, simd::select(root == 0.0f, root, rest / (root + root))};
}

template <class Mask, class Real>
ISONNX_INLINE Pair<Real> choose(Mask mask, Pair<Real> yes, Pair<Real> no) {
  return {simd::select(mask, yes.high, no.high), simd::select(mask, yes.low, no.low)};
}

}  // namespace detail

}  // namespace math
}  // namespace ISONNX_ISA
}  // namespace isonnx
