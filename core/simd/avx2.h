// The back end for AVX2 with FMA and F16C. scalar.h documents the operations.
#pragma once

#include <immintrin.h>

#include "simd/vector.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace simd {

ISONNX_INLINE uint32_t lane_bits(Mask mask) { return _mm256_movemask_ps(__m256(mask.native)); }
ISONNX_INLINE bool any(Mask mask) { return lane_bits(mask) != 0; }
ISONNX_INLINE Floats select(Mask mask, Floats yes, Floats no) {
  return mask.native < 0 ? yes.native : no.native;
}

ISONNX_INLINE Floats fma(Floats a, Floats b, Floats c) {
  return _mm256_fmadd_ps(a.native, b.native, c.native);
}
ISONNX_INLINE Floats sqrt(Floats x) { return _mm256_sqrt_ps(x.native); }
ISONNX_INLINE Floats floor(Floats x) { return _mm256_floor_ps(x.native); }
ISONNX_INLINE Floats ceil(Floats x) { return _mm256_ceil_ps(x.native); }
ISONNX_INLINE Floats trunc(Floats x) { return _mm256_round_ps(x.native, _MM_FROUND_TRUNC); }
ISONNX_INLINE Floats round(Floats x) { return _mm256_round_ps(x.native, _MM_FROUND_NINT); }

// maxps and minps return their second operand for NaN and for equal operands.
ISONNX_INLINE Floats at_least(Floats x, Floats low) { return _mm256_max_ps(low.native, x.native); }
ISONNX_INLINE Floats at_most(Floats x, Floats high) { return _mm256_min_ps(high.native, x.native); }

ISONNX_INLINE Ints to_ints(Floats x) {
  // The instruction gives INT32_MIN for all that does not fit.
  const Ints truncated = NativeInts(_mm256_cvttps_epi32(x.native));
  return (truncated ^ (x >= 0x1p31f).native) & (x == x).native;
}

ISONNX_INLINE __m256i first_lanes(int count) {
  return __m256i(NativeInts{0, 1, 2, 3, 4, 5, 6, 7} < count);
}
ISONNX_INLINE Floats load_partial(const float* source, int count) {
  return _mm256_maskload_ps(source, first_lanes(count));
}
ISONNX_INLINE void store_partial(float* target, Floats x, int count) {
  _mm256_maskstore_ps(target, first_lanes(count), x.native);
}

// GCC would widen these lane by lane.
template <class Integer>
ISONNX_INLINE Ints load_narrow_ints(const Integer* source) {
  constexpr bool kIsSigned = Integer(-1) < 0;
  const void* bytes = source;
  if constexpr (sizeof(Integer) == 1) {
    const auto x = _mm_loadl_epi64(static_cast<const __m128i*>(bytes));
    return NativeInts(kIsSigned ? _mm256_cvtepi8_epi32(x) : _mm256_cvtepu8_epi32(x));
  } else {
    const auto x = _mm_loadu_si128(static_cast<const __m128i*>(bytes));
    return NativeInts(kIsSigned ? _mm256_cvtepi16_epi32(x) : _mm256_cvtepu16_epi32(x));
  }
}
ISONNX_INLINE void store_bytes(uint8_t* target, const Ints* four) {
  const auto halves = [](Ints a, Ints b) {
    return _mm256_packus_epi32(__m256i(a.native), __m256i(b.native));
  };
  const __m256i bytes = _mm256_packus_epi16(halves(four[0], four[1]), halves(four[2], four[3]));
  _mm256_storeu_si256(
      reinterpret_cast<__m256i*>(target),
      _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}
ISONNX_INLINE void store_low_bytes(void* target, Ints x) {
  const __m256i fours = _mm256_shuffle_epi8(__m256i(x.native), _mm256_set1_epi32(0x0c080400));
  _mm_storel_epi64(
      static_cast<__m128i*>(target),
      _mm_unpacklo_epi32(_mm256_castsi256_si128(fours), _mm256_extracti128_si256(fours, 1)));
}

ISONNX_INLINE Floats load_float16(const uint16_t* source) {
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(source)));
}
ISONNX_INLINE void store_float16(uint16_t* target, Floats x) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(target), _mm256_cvtps_ph(x.native, _MM_FROUND_NINT));
}

}  // namespace simd
}  // namespace ISONNX_ISA
}  // namespace isonnx
