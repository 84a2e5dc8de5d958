// The back end for AArch64. scalar.h documents the operations.
#pragma once

#include <arm_neon.h>

#include "simd/vector.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace simd {

ISONNX_INLINE float32x4_t raw(Floats x) { return float32x4_t(x.native); }
ISONNX_INLINE Floats as_floats(float32x4_t x) { return NativeFloats(x); }

ISONNX_INLINE uint32_t lane_bits(Mask mask) {
  return vaddvq_u32(uint32x4_t(mask.native & NativeInts{1, 2, 4, 8}));
}
ISONNX_INLINE bool any(Mask mask) { return vmaxvq_u32(uint32x4_t(mask.native)) != 0; }
ISONNX_INLINE Floats select(Mask mask, Floats yes, Floats no) {
  return as_floats(vbslq_f32(uint32x4_t(mask.native), raw(yes), raw(no)));
}

ISONNX_INLINE Floats fma(Floats a, Floats b, Floats c) {
  return as_floats(vfmaq_f32(raw(c), raw(a), raw(b)));
}
ISONNX_INLINE Floats sqrt(Floats x) { return as_floats(vsqrtq_f32(raw(x))); }
ISONNX_INLINE Floats floor(Floats x) { return as_floats(vrndmq_f32(raw(x))); }
ISONNX_INLINE Floats ceil(Floats x) { return as_floats(vrndpq_f32(raw(x))); }
ISONNX_INLINE Floats trunc(Floats x) { return as_floats(vrndq_f32(raw(x))); }
ISONNX_INLINE Floats round(Floats x) { return as_floats(vrndnq_f32(raw(x))); }

// fmax and fmin would not do: they order the zeros, and pass on a NaN bound.
ISONNX_INLINE Floats at_least(Floats x, Floats low) { return select(x < low, low, x); }
ISONNX_INLINE Floats at_most(Floats x, Floats high) { return select(x > high, high, x); }

ISONNX_INLINE Floats maximum(Floats a, Floats b) { return as_floats(vmaxq_f32(raw(a), raw(b))); }
ISONNX_INLINE Floats minimum(Floats a, Floats b) { return as_floats(vminq_f32(raw(a), raw(b))); }

ISONNX_INLINE Ints to_ints(Floats x) { return NativeInts(vcvtq_s32_f32(raw(x))); }

ISONNX_INLINE Floats load_partial(const float* source, int count) {
  if (count == kLanes) return as_floats(vld1q_f32(source));
  float32x4_t x = vdupq_n_f32(0);
  if (count > 0) x = vld1q_lane_f32(source, x, 0);
  if (count > 1) x = vld1q_lane_f32(source + 1, x, 1);
  if (count > 2) x = vld1q_lane_f32(source + 2, x, 2);
  return as_floats(x);
}
ISONNX_INLINE void store_partial(float* target, Floats x, int count) {
  if (count == kLanes) return vst1q_f32(target, raw(x));
  if (count > 0) vst1q_lane_f32(target, raw(x), 0);
  if (count > 1) vst1q_lane_f32(target + 1, raw(x), 1);
  if (count > 2) vst1q_lane_f32(target + 2, raw(x), 2);
}

ISONNX_INLINE Floats load_float16(const uint16_t* source) {
  return as_floats(vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(source))));
}
ISONNX_INLINE void store_float16(uint16_t* target, Floats x) {
  vst1_u16(target, vreinterpret_u16_f16(vcvt_f16_f32(raw(x))));
}

}  // namespace simd
}  // namespace ISONNX_ISA
}  // namespace isonnx
