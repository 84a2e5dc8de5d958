// Conversions between float lanes and the bits of the 16-bit formats, held in integer lanes.
// Narrowing rounds to nearest, ties to even.
#pragma once

#include "simd/scalar.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace simd {

template <class Bits>
ISONNX_INLINE auto widen_bfloat16(Bits bits) {
  return from_bits(bits << 16);
}

template <class Real>
ISONNX_INLINE auto narrow_to_bfloat16(Real x) {
  const auto bits = to_bits(select(is_nan(x), Real(NAN), x));
  return shift_right_logical(bits + 0x7fff + ((bits >> 16) & 1), 16);
}

template <class Bits>
ISONNX_INLINE auto widen_float16(Bits bits) {
  const Bits magnitude = bits & 0x7fff;
  const Bits rebias = select(magnitude >= 0x7c00, Bits((255 - 31) << 23), Bits((127 - 15) << 23));
  const Bits subnormal = to_bits(to_floats(magnitude) * 0x1p-24f);
  const Bits widened = select(magnitude < 0x400, subnormal, (magnitude << 13) + rebias);
  return from_bits(widened | ((bits & 0x8000) << 16));
}

template <class Real>
ISONNX_INLINE auto narrow_to_float16(Real x) {
  using Bits = decltype(to_bits(x));
  const Real magnitude = at_most(abs(x), Real(0x1p16f));
  const Bits rebiased = to_bits(magnitude) - ((127 - 15) << 23);
  const Bits normal = (rebiased + 0xfff + ((rebiased >> 13) & 1)) >> 13;
  // The spacing of floats above 0.5 is that of float16's subnormals, so the addition rounds.
  const Bits subnormal = to_bits(magnitude + 0.5f) - to_bits(0.5f);
  const Bits sign = (to_bits(x) >> 16) & 0x8000;
  return select(is_nan(x), Bits(0x7e00), select(magnitude < 0x1p-14f, subnormal, normal) | sign);
}

}  // namespace simd
}  // namespace ISONNX_ISA
}  // namespace isonnx
