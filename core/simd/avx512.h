// The back end for AVX-512 F and DQ. scalar.h documents the operations.
//
// Masks are written as vectors here too; the compiler keeps them in mask registers.
#pragma once

#include <immintrin.h>

#include "simd/vector.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace simd {

ISONNX_INLINE uint32_t lane_bits(Mask mask) { return _mm512_movepi32_mask(__m512i(mask.native)); }
ISONNX_INLINE bool any(Mask mask) { return lane_bits(mask) != 0; }
ISONNX_INLINE Floats select(Mask mask, Floats yes, Floats no) {
  return mask.native ? yes.native : no.native;
}

ISONNX_INLINE Floats fma(Floats a, Floats b, Floats c) {
  return _mm512_fmadd_ps(a.native, b.native, c.native);
}
ISONNX_INLINE Floats sqrt(Floats x) { return _mm512_sqrt_ps(x.native); }
ISONNX_INLINE Floats floor(Floats x) { return _mm512_roundscale_ps(x.native, _MM_FROUND_FLOOR); }
ISONNX_INLINE Floats ceil(Floats x) { return _mm512_roundscale_ps(x.native, _MM_FROUND_CEIL); }
ISONNX_INLINE Floats trunc(Floats x) { return _mm512_roundscale_ps(x.native, _MM_FROUND_TRUNC); }
ISONNX_INLINE Floats round(Floats x) { return _mm512_roundscale_ps(x.native, _MM_FROUND_NINT); }

// maxps and minps return their second operand for NaN and for equal operands.
ISONNX_INLINE Floats at_least(Floats x, Floats low) { return _mm512_max_ps(low.native, x.native); }
ISONNX_INLINE Floats at_most(Floats x, Floats high) { return _mm512_min_ps(high.native, x.native); }

// vrangeps orders -0 below +0 but passes over a NaN, so unordered lanes are masked off.
template <int kControl>
ISONNX_INLINE Floats range_or_nan(Floats a, Floats b) {
  const __mmask16 ordered = _mm512_cmp_ps_mask(a.native, b.native, _CMP_ORD_Q);
  return _mm512_mask_range_ps(_mm512_set1_ps(NAN), ordered, a.native, b.native, kControl);
}
// Bits 1:0 choose the minimum (00) or maximum (01); bits 3:2 (01) keep the chosen value's sign.
ISONNX_INLINE Floats maximum(Floats a, Floats b) { return range_or_nan<0b0101>(a, b); }
ISONNX_INLINE Floats minimum(Floats a, Floats b) { return range_or_nan<0b0100>(a, b); }

ISONNX_INLINE Ints to_ints(Floats x) {
  // The instruction gives INT32_MIN for all that does not fit.
  const Ints truncated = NativeInts(_mm512_cvttps_epi32(x.native));
  return x.native < 0x1p31f ? truncated.native : (x == x).native & INT32_MAX;
}

ISONNX_INLINE __mmask16 first_lanes(int count) { return static_cast<__mmask16>((1u << count) - 1); }
ISONNX_INLINE Floats load_partial(const float* source, int count) {
  return _mm512_maskz_loadu_ps(first_lanes(count), source);
}
ISONNX_INLINE void store_partial(float* target, Floats x, int count) {
  _mm512_mask_storeu_ps(target, first_lanes(count), x.native);
}

// GCC would widen these lane by lane.
template <class Integer>
ISONNX_INLINE Ints load_narrow_ints(const Integer* source) {
  constexpr bool kIsSigned = Integer(-1) < 0;
  const void* bytes = source;
  if constexpr (sizeof(Integer) == 1) {
    const auto x = _mm_loadu_si128(static_cast<const __m128i*>(bytes));
    return NativeInts(kIsSigned ? _mm512_cvtepi8_epi32(x) : _mm512_cvtepu8_epi32(x));
  } else {
    const auto x = _mm256_loadu_si256(static_cast<const __m256i*>(bytes));
    return NativeInts(kIsSigned ? _mm512_cvtepi16_epi32(x) : _mm512_cvtepu16_epi32(x));
  }
}

ISONNX_INLINE Floats load_float16(const uint16_t* source) {
  return _mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(source)));
}
ISONNX_INLINE void store_float16(uint16_t* target, Floats x) {
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(target),
                      _mm512_cvtps_ph(x.native, _MM_FROUND_NINT));
}

}  // namespace simd
}  // namespace ISONNX_ISA
}  // namespace isonnx
