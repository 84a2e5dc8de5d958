// The back end for WebAssembly, with and without relaxed SIMD. scalar.h documents the operations.
#pragma once

#include <wasm_simd128.h>

#include "simd/vector.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace simd {

ISONNX_INLINE v128_t raw(Floats x) { return v128_t(x.native); }
ISONNX_INLINE Floats as_floats(v128_t x) { return NativeFloats(x); }

ISONNX_INLINE uint32_t lane_bits(Mask mask) { return wasm_i32x4_bitmask(mask.native); }
ISONNX_INLINE bool any(Mask mask) { return wasm_v128_any_true(mask.native); }

ISONNX_INLINE Floats select(Mask mask, Floats yes, Floats no) {
  return as_floats(wasm_v128_bitselect(raw(yes), raw(no), mask.native));
}

// For a mask of any lanes. LLVM must not see that it is one, or it would shuffle them, which
// JavaScriptCore does slowly.
ISONNX_INLINE bool any_byte(v128_t mask) {
  asm("" : "+r"(mask));
  return wasm_i8x16_bitmask(mask) != 0;
}

// Two lanes as float64, and back.
ISONNX_INLINE v128_t lower_doubles(Floats x) { return wasm_f64x2_promote_low_f32x4(raw(x)); }
ISONNX_INLINE v128_t upper_doubles(Floats x) {
  return wasm_f64x2_promote_low_f32x4(wasm_i64x2_shuffle(raw(x), raw(x), 1, 1));
}
ISONNX_INLINE Floats narrow_doubles(v128_t lower, v128_t upper) {
  return as_floats(wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero(lower),
                                      wasm_f32x4_demote_f64x2_zero(upper), 0, 2));
}

// The float64 sum, rounded to odd. That keeps the evidence that a rounding to float32 needs.
ISONNX_INLINE v128_t odd_sum(v128_t a, v128_t b) {
  const v128_t sum = wasm_f64x2_add(a, b);
  const v128_t share = wasm_f64x2_sub(sum, a);
  const v128_t error =
      wasm_f64x2_add(wasm_f64x2_sub(a, wasm_f64x2_sub(sum, share)), wasm_f64x2_sub(b, share));
  // Both are multiples of 2^-298, so this cannot underflow. It is NaN if the sum is not finite.
  const v128_t lean = wasm_f64x2_mul(error, sum);
  const v128_t is_too_far = wasm_f64x2_lt(lean, v128_t{});
  const v128_t is_inexact = is_too_far | wasm_f64x2_gt(lean, v128_t{});
  return wasm_i64x2_add(sum, is_too_far) | wasm_u64x2_shr(is_inexact, 63);
}

ISONNX_OUTLINE Floats fma_with_care(Floats a, Floats b, Floats c) {
  return narrow_doubles(
      odd_sum(wasm_f64x2_mul(lower_doubles(a), lower_doubles(b)), lower_doubles(c)),
      odd_sum(wasm_f64x2_mul(upper_doubles(a), upper_doubles(b)), upper_doubles(c)));
}

// The product is exact in float64, so narrowing the float64 sum is wrong only if that sum fell on
// the midpoint of two floats. Those sums, and the ones in float32's subnormal range, where the
// midpoints lie at other bits, take the slow and exact way.
ISONNX_INLINE Floats fma_in_software(Floats a, Floats b, Floats c) {
  const v128_t low =
      wasm_f64x2_add(wasm_f64x2_mul(lower_doubles(a), lower_doubles(b)), lower_doubles(c));
  const v128_t high =
      wasm_f64x2_add(wasm_f64x2_mul(upper_doubles(a), upper_doubles(b)), upper_doubles(c));
  const auto is_doubtful = [](v128_t sum) {
    // Taking 1 off the bits turns 0 into a NaN.
    const v128_t lowered = wasm_i64x2_sub(wasm_f64x2_abs(sum), wasm_i64x2_const_splat(1));
    return wasm_i64x2_eq(wasm_i64x2_shl(sum, 35), wasm_i64x2_const_splat(INT64_MIN)) |
           wasm_f64x2_lt(lowered, wasm_f64x2_const_splat(0x1p-126));
  };
  if (any_byte(is_doubtful(low) | is_doubtful(high))) [[unlikely]]
    return fma_with_care(a, b, c);
  return narrow_doubles(low, high);
}

#ifdef ISONNX_ISA_WASM_RELAXED
// Its callers run only where a probe has found the instruction fused.
ISONNX_INLINE Floats fma(Floats a, Floats b, Floats c) {
  return as_floats(wasm_f32x4_relaxed_madd(raw(a), raw(b), raw(c)));
}
#else
ISONNX_INLINE Floats fma(Floats a, Floats b, Floats c) { return fma_in_software(a, b, c); }
#endif

ISONNX_INLINE Floats sqrt(Floats x) { return as_floats(wasm_f32x4_sqrt(raw(x))); }
ISONNX_INLINE Floats floor(Floats x) { return as_floats(wasm_f32x4_floor(raw(x))); }
ISONNX_INLINE Floats ceil(Floats x) { return as_floats(wasm_f32x4_ceil(raw(x))); }
ISONNX_INLINE Floats trunc(Floats x) { return as_floats(wasm_f32x4_trunc(raw(x))); }
ISONNX_INLINE Floats round(Floats x) { return as_floats(wasm_f32x4_nearest(raw(x))); }

ISONNX_INLINE Floats at_least(Floats x, Floats low) {
  return as_floats(wasm_f32x4_pmax(raw(x), raw(low)));
}
ISONNX_INLINE Floats at_most(Floats x, Floats high) {
  return as_floats(wasm_f32x4_pmin(raw(x), raw(high)));
}

ISONNX_INLINE Ints to_ints(Floats x) { return wasm_i32x4_trunc_sat_f32x4(raw(x)); }

ISONNX_INLINE void store_bytes(uint8_t* target, const Ints* four) {
  wasm_v128_store(target,
                  wasm_u8x16_narrow_i16x8(wasm_u16x8_narrow_i32x4(four[0].native, four[1].native),
                                          wasm_u16x8_narrow_i32x4(four[2].native, four[3].native)));
}

ISONNX_INLINE Floats load_partial(const float* source, int count) {
  switch (count) {
    case 0: return 0.0f;
    case 1: return as_floats(wasm_v128_load32_zero(source));
    case 2: return as_floats(wasm_v128_load64_zero(source));
    case 3: return as_floats(wasm_v128_load32_lane(source + 2, wasm_v128_load64_zero(source), 2));
    default: return as_floats(wasm_v128_load(source));
  }
}
ISONNX_INLINE void store_partial(float* target, Floats x, int count) {
  if (count == kLanes) return wasm_v128_store(target, raw(x));
  if (count == 1) wasm_v128_store32_lane(target, raw(x), 0);
  if (count >= 2) wasm_v128_store64_lane(target, raw(x), 0);
  if (count == 3) wasm_v128_store32_lane(target + 2, raw(x), 2);
}

}  // namespace simd
}  // namespace ISONNX_ISA
}  // namespace isonnx
