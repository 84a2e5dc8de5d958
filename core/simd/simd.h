// A thin lane type: Floats, Ints (int32) and Mask, each kLanes wide.
//
// Every operation gives the same bits on every instruction set, apart from a NaN's sign and
// payload. Each also takes plain numbers (see scalar.h, which documents them), and in a scalar
// build Floats, Ints and Mask are float, int32_t and bool. So combine masks with & | ^ and !, and
// call the functions as simd::name. A float converts to Floats, and an int32_t to Ints.
#pragma once

#include <cstdint>

#include "simd/half.h"
#include "simd/scalar.h"

#if defined(ISONNX_ISA_AVX512)
#include "simd/avx512.h"
#elif defined(ISONNX_ISA_AVX2)
#include "simd/avx2.h"
#elif defined(ISONNX_ISA_NEON)
#include "simd/neon.h"
#elif defined(ISONNX_ISA_WASM128) || defined(ISONNX_ISA_WASM_RELAXED)
#include "simd/wasm.h"
#elif !defined(ISONNX_ISA_SCALAR)
#error "ISONNX_ISA is defined, but no ISONNX_ISA_<NAME> that isonnx knows"
#endif

namespace isonnx {
inline namespace ISONNX_ISA {
namespace simd {

#ifdef ISONNX_ISA_SCALAR

inline constexpr int kLanes = 1;
using Floats = float;
using Ints = int32_t;
using Mask = bool;

// Loads and stores need no more alignment than their elements.
ISONNX_INLINE Floats load(const float* source) { return *source; }
ISONNX_INLINE void store(float* target, Floats x) { *target = x; }
// Integers of up to 32 bits are extended on the way in, and keep their low bits on the way out.
template <class Integer>
ISONNX_INLINE Ints load_ints(const Integer* source) {
  return static_cast<int32_t>(*source);
}
template <class Integer>
ISONNX_INLINE void store_ints(Integer* target, Ints x) {
  *target = static_cast<Integer>(x);
}
// These touch only the first `count` elements, from 0 to kLanes. The other lanes load as +0.
ISONNX_INLINE Floats load_partial(const float* source, int count) { return count ? *source : 0.0f; }
ISONNX_INLINE void store_partial(float* target, Floats x, int count) {
  if (count) *target = x;
}

ISONNX_INLINE float lane(Floats x, int /*index*/) { return x; }
ISONNX_INLINE void transpose(Floats* /*rows*/) {}
template <class Combine>
ISONNX_INLINE float fold_by_halves(Floats x, Combine /*combine*/) {
  return x;
}

#else

// Not memcpy for floats: a store of bytes would make the compiler reload every loop invariant.
using UnalignedFloats [[gnu::aligned(alignof(float))]] = NativeFloats;
ISONNX_INLINE Floats load(const float* source) {
  return NativeFloats(*reinterpret_cast<const UnalignedFloats*>(source));
}
ISONNX_INLINE void store(float* target, Floats x) {
  *reinterpret_cast<UnalignedFloats*>(target) = x.native;
}
template <class Integer>
ISONNX_INLINE Ints load_ints(const Integer* source) {
  Native<Integer> narrow;
  __builtin_memcpy(&narrow, source, sizeof(narrow));
#if defined(ISONNX_ISA_AVX2) || defined(ISONNX_ISA_AVX512)
  if constexpr (sizeof(Integer) < 4) return load_narrow_ints(source);
#endif
  return __builtin_convertvector(narrow, NativeInts);
}
template <class Integer>
ISONNX_INLINE void store_ints(Integer* target, Ints x) {
#ifdef ISONNX_ISA_AVX2
  if constexpr (sizeof(Integer) == 1) return store_low_bytes(target, x);
#endif
  const auto narrow = __builtin_convertvector(x.native, Native<Integer>);
  __builtin_memcpy(target, &narrow, sizeof(narrow));
}

ISONNX_INLINE bool all(Mask mask) { return !any(!mask); }
ISONNX_INLINE Ints select(Mask mask, Ints yes, Ints no) {
  return to_bits(select(mask, from_bits(yes), from_bits(no)));
}

#if !defined(ISONNX_ISA_AVX512) && !defined(ISONNX_ISA_NEON)
// The two operand orders disagree only over NaN and the sign of zero, and their bits settle both.
ISONNX_INLINE Floats maximum(Floats a, Floats b) {
  const Floats first = at_least(a, b);
  const Floats second = at_least(b, a);
  return from_bits((to_bits(first) & to_bits(second)) | (first != second).native);
}
ISONNX_INLINE Floats minimum(Floats a, Floats b) {
  return from_bits(to_bits(at_most(a, b)) | to_bits(at_most(b, a)));
}
#endif

ISONNX_INLINE Floats zero_unless(Mask mask, Floats x) {
  return from_bits(to_bits(x) & mask.native);
}
ISONNX_INLINE Floats relu(Floats x) { return zero_unless(!(x <= 0.0f), x); }

#endif

// select(mask, x, +0), in one instruction.
ISONNX_INLINE float zero_unless(bool mask, float x) { return mask ? x : 0.0f; }
ISONNX_INLINE double zero_unless(bool mask, double x) { return mask ? x : 0.0; }

// maximum(x, +0), in two instructions.
ISONNX_INLINE float relu(float x) { return x <= 0 ? 0.0f : x; }
ISONNX_INLINE double relu(double x) { return x <= 0 ? 0.0 : x; }

#if !defined(ISONNX_ISA_AVX2) && !defined(ISONNX_ISA_WASM128) && !defined(ISONNX_ISA_WASM_RELAXED)
// Four vectors of numbers from 0 to 255.
ISONNX_INLINE void store_bytes(uint8_t* target, const Ints* four) {
  for (int i = 0; i < 4; ++i) store_ints(target + i * kLanes, four[i]);
}
#endif

ISONNX_INLINE Floats splat(float value) { return value; }

ISONNX_INLINE Floats load_bfloat16(const uint16_t* source) {
  return widen_bfloat16(load_ints(source));
}
ISONNX_INLINE void store_bfloat16(uint16_t* target, Floats x) {
  store_ints(target, narrow_to_bfloat16(x));
}

#if !defined(ISONNX_ISA_AVX2) && !defined(ISONNX_ISA_AVX512) && !defined(ISONNX_ISA_NEON)
ISONNX_INLINE Floats load_float16(const uint16_t* source) {
  return widen_float16(load_ints(source));
}
ISONNX_INLINE void store_float16(uint16_t* target, Floats x) {
  store_ints(target, narrow_to_float16(x));
}
#endif

}  // namespace simd
}  // namespace ISONNX_ISA
}  // namespace isonnx
