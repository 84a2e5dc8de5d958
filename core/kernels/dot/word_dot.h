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

  static ISONNX_INLINE Words total(Words sum) { return sum; }
};

#if defined(ISONNX_ISA_AVX512) || defined(ISONNX_ISA_AVX2) || defined(ISONNX_ISA_WASM_RELAXED)
// Four products of bytes, added up in two halves of 16 bits. Those hold 32 links of 4-bit codes.
struct SmallCodeDot {
  static constexpr int kGroup = 4;
  using Activation = int8_t;
  using Halves [[gnu::vector_size(sizeof(Words))]] = uint16_t;

  static ISONNX_INLINE Words add(Words sum, Words codes, Words x) {
#if defined(ISONNX_ISA_AVX512)
    const auto pairs = Halves(_mm512_maddubs_epi16(__m512i(codes), __m512i(x)));
#elif defined(ISONNX_ISA_AVX2)
    const auto pairs = Halves(_mm256_maddubs_epi16(__m256i(codes), __m256i(x)));
#else
    const auto pairs = Halves(wasm_i16x8_relaxed_dot_i8x16_i7x16(v128_t(x), v128_t(codes)));
#endif
    return Words(Halves(sum) + pairs);
  }

  static ISONNX_INLINE Words total(Words sum) {
#ifdef __wasm__
    return Words(wasm_i32x4_extadd_pairwise_i16x8(v128_t(sum)));
#else
    return PairDot::add(Words{}, sum, splat_word(0x10001));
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

ISONNX_INLINE Ints load_zero_points(const BlockWeights& weights, ptrdiff_t place) {
  if (weights.zero_points == nullptr) return 1 << (weights.bits - 1);
  return simd::load_ints(weights.zero_points + place);
}

ISONNX_INLINE ptrdiff_t words_of(const BlockWeights& weights) {
  return weights.blocks * (weights.block / 16) * (weights.bits / 2);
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

  // Sets the sums to those of the next words.
  ISONNX_INLINE void sum_words(ptrdiff_t count) {
    ISONNX_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = Words{};
    // As in the float32 tiles, an exit after each step keeps WebAssembly's steps apart.
    ptrdiff_t left = opaque(count * kSteps);
    while (left > 0) {
      ISONNX_UNROLL
      for (int step = 0; step < kSteps; ++step) {
        add_step(step);
        if (step + 1 < kSteps && kRows > 1 && left == step + 1) [[unlikely]]
          return;
      }
      advance();
      left -= kSteps;
    }
  }

  Words sums[kRows][kVectors];

 private:
  static constexpr uint32_t kMask =
      ((1u << kBits) - 1) * (Dot::kGroup == 2 ? 0x10001u : 0x1010101u);
  static constexpr int kPanels = (kVectors * kLanes + kWordColumns - 1) / kWordColumns;

  ISONNX_INLINE void add_step(int step) {
    Words codes[kVectors];
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const Words x = splat_word(a_[i][step]);
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        if (i == 0) {
          const uint32_t* source = b_[v * kLanes / kWordColumns] + v * kLanes % kWordColumns;
          codes[v] = load_words(source) >> (step * kBits);
          if constexpr (kMask != ~0u) codes[v] &= mask_;
        }
        sums[i][v] = Dot::add(sums[i][v], codes[v], x);
#if defined(ISONNX_ISA_AVX2) || defined(ISONNX_ISA_AVX512)
        // GCC would regroup the additions, and run out of registers.
        asm volatile("" : "+v"(sums[i][v]));
#endif
      }
    }
  }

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
  Words mask_ = hidden(splat_word(kMask));
};

template <class Work, int kRows, int kVectors>
[[gnu::noinline]] void run_tile(const Work& work, int row, int column) {
  work.template run<kRows, kVectors>(row, column);
}

template <class Work>
ISONNX_INLINE void cover_strip(const Work& work, int rows, int column, int columns) {
  const int tiled_rows = rows - rows % kWordRows;
  for (int first = column; first < lesser(column + kStripWidth, columns); first += kPanelWidth) {
    for (int row = 0; row < tiled_rows; row += kWordRows) {
      opaque(run_tile<Work, kWordRows, kPanelVectors>)(work, row, first);
    }
  }
  for (int row = tiled_rows; row < rows; ++row)
    opaque(run_tile<Work, 1, kStripVectors>)(work, row, column);
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
