#pragma once

#include "kernels/dot/loops.h"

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
#else
using Words = simd::NativeUnsigned;
ISONNX_INLINE Ints as_ints(Words x) { return simd::NativeInts(x); }
ISONNX_INLINE Words as_words(Ints x) { return Words(x.native); }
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

// Two 16-bit products in each lane, which every instruction set has.
struct PairDot {
  static constexpr int kGroup = 2;
  using Activation = int16_t;

  static ISONNX_INLINE Words add(Words sum, Words codes, Words x) {
#if defined(ISONNX_ISA_AVX512)
    return sum + Words(_mm512_madd_epi16(__m512i(codes), __m512i(x)));
#elif defined(ISONNX_ISA_AVX2)
    return sum + Words(_mm256_madd_epi16(__m256i(codes), __m256i(x)));
#elif defined(__wasm__)
    return sum + Words(wasm_i32x4_dot_i16x8(v128_t(codes), v128_t(x)));
#else
    return sum + (codes & 0xffff) * static_cast<int16_t>(x) +
           (codes >> 16) * static_cast<int16_t>(x >> 16);
#endif
  }
};

#if defined(ISONNX_ISA_AVX512) || defined(ISONNX_ISA_AVX2) || defined(ISONNX_ISA_WASM_RELAXED)
// Four products of bytes. Only for codes below 128, since larger ones saturate.
struct SmallCodeDot {
  static constexpr int kGroup = 4;
  using Activation = int8_t;

  static ISONNX_INLINE Words add(Words sum, Words codes, Words x) {
#if defined(ISONNX_ISA_AVX512)
    const auto pairs = Words(_mm512_maddubs_epi16(__m512i(codes), __m512i(x)));
#elif defined(ISONNX_ISA_AVX2)
    const auto pairs = Words(_mm256_maddubs_epi16(__m256i(codes), __m256i(x)));
#else
    const auto pairs = Words(wasm_i16x8_relaxed_dot_i8x16_i7x16(v128_t(x), v128_t(codes)));
#endif
    return PairDot::add(sum, pairs, splat_word(0x10001));
  }
};
#else
using SmallCodeDot = PairDot;
#endif

#if defined(ISONNX_ISA_AVX512) || defined(ISONNX_ISA_AVX2)
// VNNI. The rest of this instruction set runs without it, so the compiler must not know of it.
struct ByteDot {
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
#else
struct ByteDot : PairDot {
  static constexpr bool is_available() { return false; }
};
#endif

// Columns are walked in strips. A strip has tiles of kWordRows rows, and then single rows.
inline constexpr int kWordRows = 4;
inline constexpr int kStripVectors = 4;
inline constexpr int kStripWidth = kStripVectors * kLanes;

// Where a column lies in an array of [panels, rows, kWordColumns].
ISONNX_INLINE ptrdiff_t place_in_panels(int column, ptrdiff_t rows) {
  return column / kWordColumns * rows * kWordColumns + column % kWordColumns;
}

// Walks down the codes of kVectors vectors of columns, and the activations of kRows rows.
template <class Dot, int kBits, int kRows, int kVectors>
class WordTile {
 public:
  static constexpr int kSteps = 32 / kBits / Dot::kGroup;

  // Panels beyond the last column stand in for the first one.
  ISONNX_INLINE WordTile(const uint32_t* a, ptrdiff_t a_stride, const uint32_t* b, ptrdiff_t words,
                         int column, int columns) {
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i) a_[i] = a + i * a_stride;
    ISONNX_UNROLL
    for (int panel = 0; panel < kPanels; ++panel) {
      const int first = column + panel * kWordColumns;
      b_[panel] = b + place_in_panels(first < columns ? first : column, words);
    }
    ahead_ = words * kWordColumns * kPanels;
  }

  ISONNX_INLINE void add_words(ptrdiff_t count) {
    constexpr uint32_t kMask = ((1u << kBits) - 1) * (Dot::kGroup == 2 ? 0x10001u : 0x1010101u);
    const Words mask = kMask == ~0u ? splat_word(kMask) : hidden(splat_word(kMask));
#pragma GCC unroll 1
    for (; count > 0; --count) {
      ISONNX_UNROLL
      for (int step = 0; step < kSteps; ++step) {
        Words codes[kVectors];
        ISONNX_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          const uint32_t* source = b_[v * kLanes / kWordColumns] + v * kLanes % kWordColumns;
          codes[v] = (load_words(source) >> (step * kBits)) & mask;
        }
        ISONNX_UNROLL
        for (int i = 0; i < kRows; ++i) {
          const Words x = splat_word(a_[i][step]);
          ISONNX_UNROLL
          for (int v = 0; v < kVectors; ++v) sums[i][v] = Dot::add(sums[i][v], codes[v], x);
        }
      }
      advance();
    }
  }

  Words sums[kRows][kVectors];

 private:
  static constexpr int kPanels = (kVectors * kLanes + kWordColumns - 1) / kWordColumns;

  ISONNX_INLINE void advance() {
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i) a_[i] = opaque(a_[i] + kSteps);
    ISONNX_UNROLL
    for (int panel = 0; panel < kPanels; ++panel) {
#ifdef __x86_64__
      __builtin_prefetch(b_[panel] + ahead_, 0, 2);
#endif
      b_[panel] = opaque(b_[panel] + kWordColumns);
    }
  }

  const uint32_t* a_[kRows];
  const uint32_t* b_[kPanels];
  ptrdiff_t ahead_;
};

// Calls work.template run<rows, vectors>(row, column) for the tiles of one strip.
template <class Work>
ISONNX_INLINE void cover_strip(const Work& work, int rows, int column, int columns) {
  const int tiled_rows = rows - rows % kWordRows;
  for (int first = column; first < lesser(column + kStripWidth, columns); first += kPanelWidth) {
    for (int row = 0; row < tiled_rows; row += kWordRows) {
      work.template run<kWordRows, kPanelVectors>(row, first);
    }
  }
  for (int row = tiled_rows; row < rows; ++row) work.template run<1, kStripVectors>(row, column);
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
