// Conversions between all of ONNX's numeric element types, each with a single rounding.
#pragma once

#include <cstdint>
#include <type_traits>

#include "math/element_types.h"
#include "simd/half.h"
#include "simd/scalar.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace math {
namespace detail {

// A sign, an exponent and a mantissa in at most a byte. Codes are given without the sign.
template <int kWidth, int kMantissa, int kExponentBias, int kLargestCode, int kNanCode,
          int kInfinityCode = kNanCode>
struct SmallLayout {
  static constexpr int kSign = 1 << (kWidth - 1);
  static constexpr int kMantissaBits = kMantissa;
  static constexpr int kBias = kExponentBias;
  static constexpr int kLargest = kLargestCode;
  static constexpr int kNan = kNanCode;
  static constexpr int kInfinity = kInfinityCode;
  static constexpr bool kIsFloat8 = kWidth == 8;
  // The FNUZ types spend the code of -0 on NaN.
  static constexpr bool kHasUnsignedZero = kIsFloat8 && kNan == kSign;
};

SmallLayout<8, 3, 7, 0x7e, 0x7f> layout_of(Float8E4M3FN);
SmallLayout<8, 3, 8, 0x7f, 0x80> layout_of(Float8E4M3FNUZ);
SmallLayout<8, 2, 15, 0x7b, 0x7e, 0x7c> layout_of(Float8E5M2);
SmallLayout<8, 2, 16, 0x7f, 0x80> layout_of(Float8E5M2FNUZ);
// This type has no NaN. ONNX's tests expect -0 in its place.
SmallLayout<4, 1, 1, 0x7, 0x8> layout_of(Float4E2M1);

template <class T>
using Layout = decltype(layout_of(T{}));

template <class T>
concept IsNarrowInteger = requires { T::kBits; };

ISONNX_INLINE float float_power_of_two(int32_t exponent) {
  return simd::from_bits((exponent + 127) << 23);
}

template <class Small>
ISONNX_INLINE float widen(Small x) {
  using L = Layout<Small>;
  const int32_t code = x.bits & (L::kSign - 1);
  if (L::kHasUnsignedZero && x.bits == L::kNan) return NAN;
  if (code > L::kLargest && (code != L::kInfinity || code == L::kNan)) return NAN;
  float magnitude = INFINITY;
  if (code < 1 << L::kMantissaBits) {
    magnitude = static_cast<float>(code) * float_power_of_two(1 - L::kBias - L::kMantissaBits);
  } else if (code <= L::kLargest) {
    magnitude = simd::from_bits((code << (23 - L::kMantissaBits)) + ((127 - L::kBias) << 23));
  }
  return x.bits & L::kSign ? -magnitude : magnitude;
}
ISONNX_INLINE float widen(Float16 x) { return simd::widen_float16(int32_t{x.bits}); }
ISONNX_INLINE float widen(BFloat16 x) { return simd::widen_bfloat16(int32_t{x.bits}); }
ISONNX_INLINE float widen(Float8E8M0 x) {
  if (x.bits == 0xff) return NAN;
  return x.bits == 0 ? 0x1p-127f : float_power_of_two(x.bits - 127);
}

// The nearest code, ties to even, as if the exponent had no upper limit.
template <class L>
ISONNX_INLINE int32_t nearest_code(float magnitude) {
  constexpr int kDropped = 23 - L::kMantissaBits;
  if (magnitude < float_power_of_two(1 - L::kBias)) {
    // Floats of this size are spaced like the subnormals, so the addition rounds.
    const float shifter = float_power_of_two(1 - L::kBias + kDropped);
    return simd::to_bits(magnitude + shifter) - simd::to_bits(shifter);
  }
  const int32_t bits = simd::to_bits(magnitude) - ((127 - L::kBias) << 23);
  return (bits + (1 << (kDropped - 1)) - 1 + ((bits >> kDropped) & 1)) >> kDropped;
}

template <class L>
ISONNX_INLINE uint8_t narrow_to_small(float x, NarrowingRule rule) {
  if (x != x) return L::kNan;
  int32_t code = nearest_code<L>(simd::abs(x));
  if (code > L::kLargest) {
    const bool is_exempt =
        L::kHasUnsignedZero && !rule.saturate_fnuz_infinity && simd::abs(x) == INFINITY;
    code = !L::kIsFloat8 || (rule.saturate && !is_exempt) ? L::kLargest : L::kInfinity;
  }
  const bool is_unsigned = code == L::kNan || (L::kHasUnsignedZero && code == 0);
  return static_cast<uint8_t>(simd::to_bits(x) < 0 && !is_unsigned ? code | L::kSign : code);
}

// ONNX leaves negative values unspecified; their sign is dropped.
ISONNX_INLINE uint8_t narrow_to_e8m0(float x, NarrowingRule rule) {
  constexpr uint8_t kNan = 0xff;
  const float magnitude = simd::abs(x);
  if (x != x) return kNan;
  if (magnitude > 0x1p127f) return rule.saturate ? 0xfe : kNan;
  if (magnitude < 0x1p-127f) return rule.saturate ? 0 : kNan;
  // The smallest code is subnormal as a float but normal as a double.
  const int64_t bits = simd::to_bits(static_cast<double>(magnitude));
  constexpr int64_t kStep = int64_t{1} << 52;
  int64_t carry = 0;
  if (rule.rounding == NarrowingRule::Rounding::kUp) carry = kStep - 1;
  if (rule.rounding == NarrowingRule::Rounding::kNearest) carry = kStep / 2;
  return static_cast<uint8_t>((bits + carry) / kStep - (1023 - 127));
}

// Rounds toward zero, and sets the last bit if anything was lost. A second rounding, to a format
// at least two bits shorter, then gives what one rounding of x would.
ISONNX_INLINE float round_to_odd(float x) { return x; }
ISONNX_INLINE float round_to_odd(double x) {
  const float nearest = static_cast<float>(x);
  if (nearest == x || x != x) return nearest;
  return simd::from_bits((simd::to_bits(nearest) - (simd::abs(nearest) > simd::abs(x))) | 1);
}
template <class Integer>
ISONNX_INLINE float round_to_odd(Integer x) {
  if constexpr (sizeof(Integer) == 8) {
    // Gather the last 11 bits in one, so that the rest fits a double.
    const bool is_wide = simd::abs(static_cast<double>(x)) >= 0x1p53;
    if (is_wide && (x & 0x7ff)) x = (x & ~Integer{0x7ff}) | 0x800;
  }
  return round_to_odd(static_cast<double>(x));
}

template <class To>
ISONNX_INLINE To narrow(float x, NarrowingRule rule) {
  if constexpr (std::is_same_v<To, Float16>) {
    return {static_cast<uint16_t>(simd::narrow_to_float16(x))};
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    return {static_cast<uint16_t>(simd::narrow_to_bfloat16(x))};
  } else if constexpr (std::is_same_v<To, Float8E8M0>) {
    return {narrow_to_e8m0(x, rule)};
  } else {
    return {narrow_to_small<Layout<To>>(x, rule)};
  }
}

template <class Integer, class Real>
ISONNX_INLINE Integer truncate_and_saturate(Real x) {
  constexpr int kValueBits = 8 * sizeof(Integer) - std::is_signed_v<Integer>;
  constexpr auto kHighest = static_cast<Integer>(~uint64_t{0} >> (64 - kValueBits));
  constexpr auto kLowest = static_cast<Integer>(~kHighest);
  constexpr Real kLimit = 2 * static_cast<Real>(uint64_t{1} << (kValueBits - 1));
  if (x != x) return 0;
  if (x >= kLimit) return kHighest;
  return x <= static_cast<Real>(kLowest) ? kLowest : static_cast<Integer>(x);
}

template <class Narrow, class From>
ISONNX_INLINE Narrow keep_low_bits(From from) {
  using Byte = decltype(Narrow::value);
  constexpr int kUnused = 8 - Narrow::kBits;
  if constexpr (std::is_floating_point_v<From>) {
    // The low bits of so large a float are zeros.
    if (!(simd::abs(from) < 0x1p63f)) return {0};
    return keep_low_bits<Narrow>(static_cast<int64_t>(from));
  } else {
    const auto top_aligned = static_cast<Byte>(static_cast<uint8_t>(from) << kUnused);
    return {static_cast<Byte>(top_aligned >> kUnused)};
  }
}

}  // namespace detail

// Converts between any two of bool, the integers, float, double and the types of element_types.h.
// - To a float type: one rounding, to nearest, ties to even.
// - Float to integer: truncates and saturates, and NaN gives 0.
// - Integer to integer, and anything to the 4-bit and 2-bit integers: keeps the low bits.
template <class To, class From>
ISONNX_INLINE To convert(From from, NarrowingRule rule = {}) {
  if constexpr (std::is_same_v<To, From>) {
    return from;
  } else if constexpr (detail::IsNarrowInteger<From>) {
    return convert<To>(from.value, rule);
  } else if constexpr (std::is_class_v<From>) {
    return convert<To>(detail::widen(from), rule);
  } else if constexpr (detail::IsNarrowInteger<To>) {
    return detail::keep_low_bits<To>(from);
  } else if constexpr (std::is_class_v<To>) {
    return detail::narrow<To>(detail::round_to_odd(from), rule);
  } else if constexpr (std::is_same_v<To, bool>) {
    return from != 0;
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    return detail::truncate_and_saturate<To>(from);
  } else {
    return static_cast<To>(from);
  }
}

}  // namespace math
}  // namespace ISONNX_ISA
}  // namespace isonnx
