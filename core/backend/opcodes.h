// What each Opcode computes, for every provider. Nothing here is barred from CUDA device code.
#pragma once

#include <cstdint>
#include <type_traits>

#include "backend/program.h"
#include "math/functions.h"
#include "simd/simd.h"

// Calls X(name) for each Opcode::name, to spell the cases of a switch.
// clang-format off
#define ISONNX_FOR_EACH_OPCODE(X) \
  X(kAbs) X(kNeg) X(kSign) X(kBitwiseNot) X(kFloor) X(kCeil) X(kRound) X(kRoundNumber) X(kSqrt) \
  X(kExp) X(kExpm1) X(kLog) X(kTanh) X(kErf) X(kSigmoid) X(kSoftplus) X(kSin) X(kCos) X(kTan) \
  X(kAsin) X(kAcos) X(kAtan) X(kSinh) X(kCosh) X(kAsinh) X(kAcosh) X(kAtanh) X(kRoundToFloat16) \
  X(kRoundToBFloat16) X(kAdd) X(kSub) X(kMul) X(kDiv) X(kMod) X(kFmod) X(kPow) X(kMax) X(kMin) \
  X(kIfNegative) X(kEqual) X(kLess) X(kLessOrEqual) X(kBitwiseAnd) X(kBitwiseOr) X(kBitwiseXor) \
  X(kShiftLeft) X(kShiftRight) X(kSelect)
// clang-format on

namespace isonnx {
inline namespace ISONNX_ISA {
namespace opcode_detail {

template <Opcode kOpcode, class Real>
ISONNX_INLINE Real compute_real(Real a, Real b, Real c) {
  using enum Opcode;
  const Real zero(0);
  const Real one(1);
  // clang-format off
  if constexpr (kOpcode == kAbs) return simd::abs(a);
  else if constexpr (kOpcode == kNeg) return -a;
  else if constexpr (kOpcode == kSign)
    return simd::select(simd::abs(a) > zero, simd::copy_sign(one, a), simd::abs(a));
  else if constexpr (kOpcode == kFloor) return simd::floor(a);
  else if constexpr (kOpcode == kCeil) return simd::ceil(a);
  else if constexpr (kOpcode == kRound) return simd::round(a);
  else if constexpr (kOpcode == kRoundNumber) return simd::zero_unless(a == a, simd::round(a));
  else if constexpr (kOpcode == kSqrt) return simd::sqrt(a);
  else if constexpr (kOpcode == kExp) return math::exp(a);
  else if constexpr (kOpcode == kExpm1) return math::expm1(a);
  else if constexpr (kOpcode == kLog) return math::log(a);
  else if constexpr (kOpcode == kTanh) return math::tanh(a);
  else if constexpr (kOpcode == kErf) return math::erf(a);
  else if constexpr (kOpcode == kSigmoid) return math::sigmoid(a);
  else if constexpr (kOpcode == kSoftplus) return math::softplus(a);
  else if constexpr (kOpcode == kSin) return math::sin(a);
  else if constexpr (kOpcode == kCos) return math::cos(a);
  else if constexpr (kOpcode == kTan) return math::tan(a);
  else if constexpr (kOpcode == kAsin) return math::asin(a);
  else if constexpr (kOpcode == kAcos) return math::acos(a);
  else if constexpr (kOpcode == kAtan) return math::atan(a);
  else if constexpr (kOpcode == kSinh) return math::sinh(a);
  else if constexpr (kOpcode == kCosh) return math::cosh(a);
  else if constexpr (kOpcode == kAsinh) return math::asinh(a);
  else if constexpr (kOpcode == kAcosh) return math::acosh(a);
  else if constexpr (kOpcode == kAtanh) return math::atanh(a);
  else if constexpr (kOpcode == kRoundToFloat16) return math::round_to_float16(a);
  else if constexpr (kOpcode == kRoundToBFloat16) return math::round_to_bfloat16(a);
  else if constexpr (kOpcode == kAdd) return a + b;
  else if constexpr (kOpcode == kSub) return a - b;
  else if constexpr (kOpcode == kMul) return a * b;
  else if constexpr (kOpcode == kDiv) return a / b;
  else if constexpr (kOpcode == kMod) return math::mod(a, b);
  else if constexpr (kOpcode == kFmod) return math::fmod(a, b);
  else if constexpr (kOpcode == kPow) return math::pow(a, b);
  else if constexpr (kOpcode == kMax) return simd::maximum(a, b);
  else if constexpr (kOpcode == kMin) return simd::minimum(a, b);
  else if constexpr (kOpcode == kIfNegative) return simd::select(b < zero, a, b);
  else if constexpr (kOpcode == kEqual) return simd::zero_unless(a == b, one);
  else if constexpr (kOpcode == kLess) return simd::zero_unless(a < b, one);
  else if constexpr (kOpcode == kLessOrEqual) return simd::zero_unless(a <= b, one);
  else if constexpr (kOpcode == kSelect) return simd::select(a == zero, c, b);
  else return a;
  // clang-format on
}

template <class Integer>
ISONNX_INLINE bool is_negative(Integer x) {
  return std::is_signed_v<Integer> && static_cast<int64_t>(x) < 0;
}

// The lowest value divided by -1 would trap, so that divisor is taken apart.
template <class Integer>
ISONNX_INLINE bool is_minus_one(Integer x) {
  return std::is_signed_v<Integer> && static_cast<int64_t>(x) == -1;
}

template <class Integer>
ISONNX_INLINE Integer truncated_remainder(Integer a, Integer b) {
  return b == 0 || is_minus_one(b) ? 0 : a % b;
}

template <class Integer>
ISONNX_INLINE Integer floored_remainder(Integer a, Integer b) {
  const Integer remainder = truncated_remainder(a, b);
  return remainder != 0 && is_negative(remainder) != is_negative(b) ? remainder + b : remainder;
}

// A negative exponent gives 1 / base^-exponent, truncated.
template <class Integer>
ISONNX_INLINE uint64_t integer_power(Integer base, Integer exponent) {
  if (is_negative(exponent) && base != 1 && !is_minus_one(base)) return 0;
  uint64_t result = 1;
  auto factor = static_cast<uint64_t>(base);
  for (auto rest = static_cast<uint64_t>(exponent); rest != 0; rest >>= 1) {
    if (rest & 1) result *= factor;
    factor *= factor;
  }
  return result;
}

// Works on the unsigned bits wherever the signed operation could overflow.
template <Opcode kOpcode, class Integer>
ISONNX_INLINE uint64_t compute_integer(Integer a, Integer b, Integer c) {
  using enum Opcode;
  [[maybe_unused]] const auto x = static_cast<uint64_t>(a);
  [[maybe_unused]] const auto y = static_cast<uint64_t>(b);
  // clang-format off
  if constexpr (kOpcode == kAbs) return is_negative(a) ? 0 - x : x;
  else if constexpr (kOpcode == kNeg) return 0 - x;
  else if constexpr (kOpcode == kSign) return is_negative(a) ? ~uint64_t{0} : uint64_t{a != 0};
  else if constexpr (kOpcode == kBitwiseNot) return ~x;
  else if constexpr (kOpcode == kAdd) return x + y;
  else if constexpr (kOpcode == kSub) return x - y;
  else if constexpr (kOpcode == kMul) return x * y;
  else if constexpr (kOpcode == kDiv) return b == 0 ? 0 : (is_minus_one(b) ? 0 - x : a / b);
  else if constexpr (kOpcode == kMod) return floored_remainder(a, b);
  else if constexpr (kOpcode == kFmod) return truncated_remainder(a, b);
  else if constexpr (kOpcode == kPow) return integer_power(a, b);
  else if constexpr (kOpcode == kMax) return a < b ? y : x;
  else if constexpr (kOpcode == kMin) return b < a ? y : x;
  else if constexpr (kOpcode == kIfNegative) return is_negative(b) ? x : y;
  else if constexpr (kOpcode == kEqual) return a == b;
  else if constexpr (kOpcode == kLess) return a < b;
  else if constexpr (kOpcode == kLessOrEqual) return a <= b;
  else if constexpr (kOpcode == kBitwiseAnd) return x & y;
  else if constexpr (kOpcode == kBitwiseOr) return x | y;
  else if constexpr (kOpcode == kBitwiseXor) return x ^ y;
  else if constexpr (kOpcode == kShiftLeft) return y < 64 ? x << y : 0;
  else if constexpr (kOpcode == kShiftRight) return y < 64 ? a >> y : 0 - uint64_t{is_negative(a)};
  else if constexpr (kOpcode == kSelect) return a == 0 ? c : b;
  else return x;
  // clang-format on
}

}  // namespace opcode_detail

// Number is float, simd::Floats, double, int64_t or uint64_t. Arguments beyond the opcode's arity
// are ignored, and an opcode that means nothing for the type gives `a`.
template <Opcode kOpcode, class Number>
ISONNX_INLINE Number compute(Number a, Number b, Number c) {
  if constexpr (std::is_integral_v<Number>) {
    return static_cast<Number>(opcode_detail::compute_integer<kOpcode>(a, b, c));
  } else {
    return opcode_detail::compute_real<kOpcode>(a, b, c);
  }
}

// The same for an opcode that is known only at run time.
template <class Number>
ISONNX_INLINE Number compute(Opcode opcode, Number a, Number b, Number c) {
#define ISONNX_CASE(name) \
  case Opcode::name: return compute<Opcode::name>(a, b, c);
  switch (opcode) { ISONNX_FOR_EACH_OPCODE(ISONNX_CASE) }
#undef ISONNX_CASE
  return a;
}

// Whether the caller must report DIVISION_BY_ZERO. compute() gives 0 in that case.
template <class Number>
ISONNX_INLINE bool divides_by_zero(Opcode opcode, Number a, Number b) {
  if constexpr (std::is_integral_v<Number>) {
    if (opcode == Opcode::kPow) return a == 0 && opcode_detail::is_negative(b);
    return b == 0 && (opcode == Opcode::kDiv || opcode == Opcode::kMod || opcode == Opcode::kFmod);
  } else {
    return false;
  }
}

}  // namespace ISONNX_ISA
}  // namespace isonnx
