#pragma once

#include "base/os/processor.h"
#include "cpu/dot/loops.h"

// Exact integer dot products of signed activations with the unsigned codes of word panels.
//
// An instruction multiplies kGroup codes in each 32-bit lane and adds them up. A word's codes are
// taken out in steps, by shifting and masking: step s has the codes s, s + steps, s + 2 * steps
// and so on. The activations are laid out to match, with one uint32 for each step.
namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {

inline constexpr int kWordColumns = 16;

// Unsigned, because sums wrap.
#ifdef ISONNX_ISA_SCALAR
using Words = uint32_t;
ISONNX_INLINE Ints as_ints(Words x) { return static_cast<int32_t>(x); }
ISONNX_INLINE Words as_words(Ints x) { return static_cast<uint32_t>(x); }
// These two treat a word as two numbers of 16 bits.
ISONNX_INLINE Words add_halves(Words a, Words b) {
  return ((a + b) & 0xffff) | ((a >> 16) + (b >> 16)) << 16;
}
ISONNX_INLINE Words high_bytes(Words x) { return (x >> 8) & 0x00ff00ff; }
#else
using Words = simd::NativeUnsigned;
ISONNX_INLINE Ints as_ints(Words x) { return simd::NativeInts(x); }
ISONNX_INLINE Words as_words(Ints x) { return Words(x.native); }
using Halves [[gnu::vector_size(sizeof(Words))]] = uint16_t;
ISONNX_INLINE Words add_halves(Words a, Words b) { return Words(Halves(a) + Halves(b)); }
ISONNX_INLINE Words high_bytes(Words x) { return Words(Halves(x) >> 8); }
#endif

ISONNX_INLINE Words load_words(const uint32_t* source) { return as_words(simd::load_ints(source)); }
ISONNX_INLINE Words splat_word(uint32_t word) { return word + Words{}; }

// V8 would build a vector constant anew at each use.
ISONNX_INLINE Words hidden(Words x) {
#ifdef __wasm__
  static const volatile uint32_t kZero = 0;
  x |= splat_word(kZero);
#endif
  return x;
}

#if defined(ISONNX_ISA_AVX512) || defined(ISONNX_ISA_AVX2)
// GCC would regroup a tile's additions, and run out of registers.
ISONNX_INLINE Words add_in_place(Words sum, Words addend) {
  asm volatile("vpaddd %1, %0, %0" : "+v"(sum) : "v"(addend));
  return sum;
}
#endif

// Two 16-bit products in each lane, which every instruction set has.
struct PairDot {
  static constexpr int kGroup = 2;
  using Activation = int16_t;

  static ISONNX_INLINE Words pairs_of(Words codes, Words x) {
#if defined(ISONNX_ISA_AVX512)
    return Words(_mm512_madd_epi16(__m512i(codes), __m512i(x)));
#elif defined(ISONNX_ISA_AVX2)
    return Words(_mm256_madd_epi16(__m256i(codes), __m256i(x)));
#elif defined(ISONNX_ISA_NEON)
    const auto a = int16x8_t(codes);
    const auto b = int16x8_t(x);
    return Words(vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)));
#elif defined(__wasm__)
    return Words(wasm_i32x4_dot_i16x8(v128_t(codes), v128_t(x)));
#else
    const auto product = [](Words a, Words b) {
      return static_cast<Words>(static_cast<int16_t>(a) * static_cast<int16_t>(b));
    };
    return product(codes, x) + product(codes >> 16, x >> 16);
#endif
  }

  static ISONNX_INLINE Words add(Words sum, Words codes, Words x) {
#if defined(ISONNX_ISA_AVX512) || defined(ISONNX_ISA_AVX2)
    return add_in_place(sum, pairs_of(codes, x));
#else
    return sum + pairs_of(codes, x);
#endif
  }

  static ISONNX_INLINE Words total(Words sum) { return sum; }
};

#if defined(ISONNX_ISA_AVX512) || defined(ISONNX_ISA_AVX2) || defined(ISONNX_ISA_NEON) || \
    defined(ISONNX_ISA_WASM_RELAXED)
// Four products of bytes, added up in two halves of 16 bits. Those hold 32 links of 4-bit codes.
struct SmallCodeDot {
  static constexpr int kGroup = 4;
  using Activation = int8_t;

  static ISONNX_INLINE Words pairs_of(Words codes, Words x) {
#if defined(ISONNX_ISA_AVX512)
    return Words(_mm512_maddubs_epi16(__m512i(codes), __m512i(x)));
#elif defined(ISONNX_ISA_AVX2)
    return Words(_mm256_maddubs_epi16(__m256i(codes), __m256i(x)));
#elif defined(ISONNX_ISA_NEON)
    const auto a = int8x16_t(codes);
    const auto b = int8x16_t(x);
    return Words(vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b)));
#else
    return Words(wasm_i16x8_relaxed_dot_i8x16_i7x16(v128_t(x), v128_t(codes)));
#endif
  }

  static ISONNX_INLINE Words add(Words sum, Words codes, Words x) {
    const Words pairs = pairs_of(codes, x);
#ifndef __x86_64__
    return add_halves(sum, pairs);
#else
    asm volatile("vpaddw %1, %0, %0" : "+v"(sum) : "v"(pairs));
    return sum;
#endif
  }

  static ISONNX_INLINE Words total(Words sum) {
#if defined(ISONNX_ISA_AVX512)
    return Words(_mm512_madd_epi16(__m512i(sum), _mm512_set1_epi16(1)));
#elif defined(ISONNX_ISA_AVX2)
    return Words(_mm256_madd_epi16(__m256i(sum), _mm256_set1_epi16(1)));
#elif defined(ISONNX_ISA_NEON)
    return Words(vpaddlq_s16(int16x8_t(sum)));
#else
    return Words(wasm_i32x4_extadd_pairwise_i16x8(v128_t(sum)));
#endif
  }
};
#else
using SmallCodeDot = PairDot;
#endif

#if defined(ISONNX_ISA_AVX512) || defined(ISONNX_ISA_AVX2)
// VNNI. The rest of this instruction set runs without it, so the compiler must not know of it.
struct ByteDot : PairDot {
  static constexpr int kGroup = 4;
  using Activation = int8_t;

#ifdef ISONNX_ISA_AVX512
  static bool is_available() { return __builtin_cpu_supports("avx512vnni"); }
  static ISONNX_INLINE Words add(Words sum, Words codes, Words x) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(codes), "v"(x));
    return sum;
  }
#else
  static bool is_available() { return __builtin_cpu_supports("avxvnni"); }
  static ISONNX_INLINE Words add(Words sum, Words codes, Words x) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(codes), "x"(x));
    return sum;
  }
#endif
};
#elif defined(ISONNX_ISA_NEON)
// The I8MM extension.
struct ByteDot : PairDot {
  static constexpr int kGroup = 4;
  using Activation = int8_t;

  static bool is_available() { return has_arm_byte_products(); }
  static ISONNX_INLINE Words add(Words sum, Words codes, Words x) {
    asm(".arch armv8.2-a+i8mm\n\tusdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(codes), "w"(x));
    return sum;
  }
};
#else
struct ByteDot : PairDot {
  static constexpr bool is_available() { return false; }
};
#endif

#if defined(ISONNX_ISA_AVX512) || defined(ISONNX_ISA_AVX2) || defined(ISONNX_ISA_WASM_RELAXED)
// For codes from 0 to 128, whose pairs of products just fit 16 bits. A quantizer that is told to
// reduce its range leaves such codes, once their least is taken off.
struct NarrowDot : SmallCodeDot {
  static int widest_code() {
#ifdef __wasm__
    // Relaxed SIMD defines codes up to 127. An engine may read 128 as -128, or its activation as
    // unsigned too. The activations -1 and 2 tell those apart, whether sums wrap or saturate.
    const Words pairs = pairs_of(hidden(splat_word(0x80808080)), hidden(splat_word(0x808002ff)));
    if (pairs[0] != 0x80000080) return 127;
#endif
    return 128;
  }
};
#else
struct NarrowDot : PairDot {
  static constexpr int widest_code() { return 0; }
};
#endif

// PairDot with half the multiplications, since some processors have one multiplier for three
// adders. By Winograd's identity, (x0 + c1)(x1 + c0) is x0 c0 + x1 c1, plus x0 x1 and c0 c1, which
// the caller takes off once for each row and column. For codes of 8 bits.
struct CrossDot : PairDot {};

template <class Dot>
inline constexpr bool kCrosses = false;
template <>
inline constexpr bool kCrosses<CrossDot> = true;
template <class Dot>
inline constexpr bool kIsNarrow = false;
template <>
inline constexpr bool kIsNarrow<NarrowDot> = NarrowDot::kGroup == 4;

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
