#pragma once

#include "cpu/dot/word_dot.h"

// The loops that walk over word panels.
namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {

// Columns are walked in strips. A strip has tiles of several rows, and then single rows.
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
  using Sums = Words[kRows][kVectors];

  // Panels beyond the last column stand in for the first one.
  ISONNX_INLINE WordTile(const uint32_t* a, ptrdiff_t a_stride, const uint32_t* b, ptrdiff_t words,
                         int column, int columns)
      : ahead_(words * kLineBytes * kPanels) {
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i) a_[i] = a + i * a_stride;
    ISONNX_UNROLL
    for (int panel = 0; panel < kPanels; ++panel) {
      const int first = column + panel * kWordColumns;
      b_[panel] = b + place_in_panels(first < columns ? first : column, words);
    }
  }

  // Between them, the `tiles` tiles of these columns then fetch the next panels just once.
  ISONNX_INLINE void share_prefetching(int tile, int tiles, ptrdiff_t words) {
    const int step = (kLineBytes + tiles - 1) / tiles;
    ahead_ += words * lesser(step * tile, kLineBytes - step);
    lag_ = kLineBytes - step;
  }
  ISONNX_INLINE void skip_prefetching() { ahead_ = 0; }

  // For NarrowDot, which takes this off each code.
  ISONNX_INLINE void set_least_code(uint32_t code) { least_codes_ = splat_word(code * 0x1010101); }

  // Sets the sums to those of the next words.
  ISONNX_INLINE void sum_words(ptrdiff_t count, Sums& sums) {
    ISONNX_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = Words{};
    if constexpr (kCrosses<Dot>) return sum_crosswise(count, sums);
    for (ptrdiff_t left = opaque(count * kSteps); left > 0; left -= kSteps, advance(1)) {
      prefetch(0);
      ISONNX_UNROLL
      for (int step = 0; step < kSteps; ++step) {
        add_step(step, sums);
#ifdef __wasm__
        // Never taken. As in the float32 tiles, it keeps the steps apart.
        if (step + 1 < kSteps && kRows > 1 && left == step + 1) return;
#endif
      }
    }
  }

 private:
  static constexpr int kLineBytes = kWordColumns * sizeof(uint32_t);
  static constexpr int kSteps = 32 / kBits / Dot::kGroup;
  static constexpr uint32_t kMask =
      ((1u << kBits) - 1) * (Dot::kGroup == 2 ? 0x10001u : 0x1010101u);
  static constexpr int kPanels = (kVectors * kLanes + kWordColumns - 1) / kWordColumns;

  ISONNX_INLINE Words codes_of(int vector, int step, int index = 0) const {
    const Words word = load_words(b_[vector * kLanes / kWordColumns] + index * kWordColumns +
                                  vector * kLanes % kWordColumns);
    if (kIsNarrow<Dot>) return word - least_codes_;
    if (kMask == ~0u) return word;
    return kBits == 8 && step == 1 ? high_bytes(word) : (word >> (step * kBits)) & mask_;
  }

  ISONNX_INLINE void add_step(int step, Sums& sums) const {
    Words codes[kVectors];
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const Words x = splat_word(a_[i][step]);
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        if (i == 0) codes[v] = codes_of(v, step);
        if constexpr (kIsNarrow<Dot>) {
          sums[i][v] = PairDot::add(sums[i][v], Dot::pairs_of(codes[v], x), ones_);
        } else {
          sums[i][v] = Dot::add(sums[i][v], codes[v], x);
        }
      }
    }
  }

  // Always returns true, as `left` is positive.
  ISONNX_INLINE bool add_crosswise(int index, ptrdiff_t left, Sums& sums) const {
    Words codes[kVectors][2];
    ISONNX_UNROLL
    for (int i = 0; i < 2 * kVectors; ++i) codes[i / 2][i % 2] = codes_of(i / 2, i % 2, index);
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i) {
      if (kHasShortBlocks && i > 0 && left == -(index * kRows + i)) [[unlikely]]
        return false;
      const Words even = splat_word(a_[i][2 * index]);
      const Words odd = splat_word(a_[i][2 * index + 1]);
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        sums[i][v] =
            Dot::add(sums[i][v], add_halves(even, codes[v][1]), add_halves(odd, codes[v][0]));
      }
    }
    return true;
  }

  // Unrolled, as the number of instructions limits this loop. It must be the tile's last.
  ISONNX_INLINE void sum_crosswise(ptrdiff_t count, Sums& sums) {
    constexpr int kUnroll = 4;
    for (; count > 0; count -= kUnroll, advance(kUnroll)) {
      count = opaque(count);
      ISONNX_UNROLL
      for (int index = 0; index < kUnroll; ++index) {
        prefetch(index);
        if (!add_crosswise(index, count, sums)) return;
        if (count == index + 1) [[unlikely]]
          return;
      }
    }
  }

  // The same word of the next panels.
  ISONNX_INLINE void prefetch([[maybe_unused]] int index) {
#ifndef __wasm__
    ISONNX_UNROLL
    for (int panel = 0; panel < kPanels; ++panel) {
      __builtin_prefetch(reinterpret_cast<const char*>(b_[panel] + index * kWordColumns) + ahead_,
                         0, 2);
    }
    ahead_ -= lag_;
#endif
  }

  ISONNX_INLINE void advance(int words) {
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i) a_[i] = opaque(a_[i] + words * kSteps);
    ISONNX_UNROLL
    for (int panel = 0; panel < kPanels; ++panel) {
      b_[panel] = opaque(b_[panel] + words * kWordColumns);
    }
  }

  const uint32_t* a_[kRows];
  const uint32_t* b_[kPanels];
  ptrdiff_t ahead_;  // In bytes.
  ptrdiff_t lag_ = 0;
  Words least_codes_{};
  Words ones_ = kIsNarrow<Dot> ? hidden(splat_word(0x10001)) : Words{};
  Words mask_ = hidden(splat_word(kMask));
};

template <class Work, int kRows, int kVectors>
[[gnu::noinline]] void run_tile(const Work& work, int row, int column) {
  work.template run<kRows, kVectors>(row, column);
}

// Tiles of kTall rows come first, then those of kRows, and then single rows.
template <int kRows, int kTall = kRows, class Work>
ISONNX_INLINE void cover_strip(const Work& work, int rows, int column, int columns) {
  int tall_rows = kTall == kRows ? 0 : rows - rows % kTall;
  if (tall_rows > 0 && (rows - tall_rows) % kRows > 1) tall_rows -= kTall;
  const int tiled_rows = rows - (rows - tall_rows) % kRows;
  for (int first = column; first < lesser(column + kStripWidth, columns); first += kPanelWidth) {
    for (int row = 0; row < tall_rows; row += kTall) {
      opaque(run_tile<Work, kTall, kPanelVectors>)(work, row, first);
    }
    for (int row = tall_rows; row < tiled_rows; row += kRows) {
      opaque(run_tile<Work, kRows, kPanelVectors>)(work, row, first);
    }
  }
  for (int row = tiled_rows; row < rows; ++row)
    opaque(run_tile<Work, 1, kStripVectors>)(work, row, column);
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
