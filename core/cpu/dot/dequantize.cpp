// Products with block-quantized weights, which are widened to float32.
#include "cpu/dot/word_tile.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

// The decoders give the number that a code stands for, before its scale. They take half a word at
// a time, as raised() returns it.

// A code is left where it is, under an exponent that makes its last bit worth 1. That float32 is a
// power of two plus the code, so a mask and a subtraction do the work of a conversion.
template <int kWidth, bool kHasZeroPoints>
class Linear {
 public:
  static constexpr int kBits = kWidth;

  Linear() = default;
  ISONNX_INLINE Linear(const BlockWeights& weights, ptrdiff_t place) {
    if (kHasZeroPoints) zero_point_ = simd::to_floats(load_zero_points(weights, place));
  }

  // With all bits of the exponent set, for the mask to choose from.
  static ISONNX_INLINE Words raised(Words half) {
    half |= load_words(opaque(kTable.exponent));
#if defined(ISONNX_ISA_AVX2) || defined(ISONNX_ISA_AVX512)
    // GCC would do this once for each code instead.
    asm("" : "+v"(half));
#endif
    return half;
  }

  struct Position {
    ISONNX_INLINE explicit Position(int index)
        : mask(load_words(opaque(&kTable)->masks[index])),
          offset(simd::load(opaque(&kTable)->offsets[index])) {}
    Words mask;
    Floats offset;
  };

  ISONNX_INLINE Floats number(Words half, const Position& at) const {
    const Floats x = simd::from_bits(as_ints(half & at.mask)) - at.offset;
    return kHasZeroPoints ? x - zero_point_ : x;
  }

 private:
  struct Table {
    uint32_t exponent[kLanes];
    uint32_t masks[16 / kBits][kLanes];
    float offsets[16 / kBits][kLanes];
  };
  alignas(64) static constexpr Table kTable = [] {
    Table table{};
    for (int i = 0; i < 16 / kBits * kLanes; ++i) {
      const int shift = i / kLanes * kBits;
      table.exponent[i % kLanes] = 0x7f800000;
      table.masks[i / kLanes][i % kLanes] = (127 + 23 - shift) << 23 | ((1 << kBits) - 1) << shift;
      table.offsets[i / kLanes][i % kLanes] =
          (1 << (23 - shift)) + (kHasZeroPoints ? 0 : 1 << (kBits - 1));
    }
    return table;
  }();

  Floats zero_point_;
};

class Listed {
 public:
  static constexpr int kBits = 4;
  using Position = int;

  Listed() = default;
  ISONNX_INLINE Listed(const BlockWeights& weights, ptrdiff_t /*place*/)
      : values_(weights.values) {}

  static ISONNX_INLINE Words raised(Words half) { return half; }

  ISONNX_INLINE Floats number(Words half, int index) const {
    const Words codes = half >> (index * kBits);
#if defined(ISONNX_ISA_AVX512)
    return _mm512_permutexvar_ps(__m512i(codes), _mm512_loadu_ps(values_));
#elif defined(ISONNX_ISA_AVX2)
    const auto look_up = [&](int first) {
      return _mm256_permutevar8x32_ps(_mm256_loadu_ps(values_ + first), __m256i(codes));
    };
    return _mm256_blendv_ps(look_up(0), look_up(8), __m256(codes << 28));
#elif defined(ISONNX_ISA_SCALAR)
    return values_[codes & 15];
#else
    const Words at = codes & 15;
    return simd::NativeFloats{values_[at[0]], values_[at[1]], values_[at[2]], values_[at[3]]};
#endif
  }

 private:
  const float* values_;
};

// One vector of columns.
template <class Decoder>
void dequantize_columns(const BlockWeights& weights, int column, ptrdiff_t first, ptrdiff_t end,
                        float* target) {
  constexpr int kCodes = 32 / Decoder::kBits;
  const uint32_t* codes =
      weights.codes + place_in_panels(column, words_of(weights)) + first / kCodes * kWordColumns;
  for (ptrdiff_t block = first / weights.block; first < end; ++block) {
    const ptrdiff_t place = place_in_panels(column, weights.blocks) + block * kWordColumns;
    const Decoder decoder(weights, place);
    const Floats scale = simd::load(weights.scales + place);
    const ptrdiff_t stop = lesser(end, (block + 1) * weights.block);
#pragma GCC unroll 1
    for (; first < stop; first += kCodes, codes += kWordColumns) {
      const Words word = load_words(codes);
      const Words halves[] = {Decoder::raised(word), Decoder::raised(word >> 16)};
      ISONNX_UNROLL
      for (int i = 0; i < kCodes / 2; ++i) {
        const typename Decoder::Position at(i);
        simd::store(target + i * kPanelWidth, decoder.number(halves[0], at) * scale);
        simd::store(target + (kCodes / 2 + i) * kPanelWidth, decoder.number(halves[1], at) * scale);
      }
      target = opaque(target + kCodes * kPanelWidth);
    }
  }
}

// A single row uses each weight once, so the weights go from their codes straight to the chains.
template <bool kFused, class Decoder>
class RowStrip {
 public:
  [[gnu::noinline]] static void multiply(const BlockProduct& product, int column) {
    const BlockWeights& b = product.b;
    RowStrip strip(b, column);
    strip.add_blocks(product);
    ISONNX_UNROLL
    for (int v = 0; v < kStripVectors; ++v, column += kLanes) {
      const int lanes = b.columns - column;
      if (lanes <= 0) return;
      store_up_to(product.c + column, strip.chains_[v] + last_addend(product.bias, column, lanes),
                  lanes);
    }
  }

 private:
  static constexpr int kHalfCodes = 16 / Decoder::kBits;
  static constexpr int kPanels = (kStripWidth + kWordColumns - 1) / kWordColumns;

  // Panels beyond the last column stand in for the first one.
  ISONNX_INLINE RowStrip(const BlockWeights& b, int column) : ahead_(words_of(b) * kStripWidth) {
    ISONNX_UNROLL
    for (int panel = 0; panel < kPanels; ++panel) {
      const int first =
          column + (column + panel * kWordColumns < b.columns ? panel * kWordColumns : 0);
      codes_[panel] = b.codes + place_in_panels(first, words_of(b));
      places_[panel] = place_in_panels(first, b.blocks);
    }
    ISONNX_UNROLL
    for (Floats& chain : chains_) chain = 0.0f;
  }

  static constexpr int panel_of(int v) { return v * kLanes / kWordColumns; }
  static constexpr int lane_of(int v) { return v * kLanes % kWordColumns; }

  ISONNX_INLINE void add_blocks(const BlockProduct& product) {
    const BlockWeights& b = product.b;
    const float* a = product.a;
    for (ptrdiff_t block = 0; block < b.blocks; ++block) {
      ISONNX_UNROLL
      for (int v = 0; v < kStripVectors; ++v) {
        const ptrdiff_t place = places_[panel_of(v)] + lane_of(v) + block * kWordColumns;
        decoders_[v] = {b, place};
        scales_[v] = simd::load(b.scales + place);
        if (lane_of(v) == 0) prefetch(b.scales + place, b.blocks * kStripWidth);
      }
      for (ptrdiff_t left = lesser(product.depth - block * b.block, b.block); left > 0;
           left -= 2 * kHalfCodes) {
        left = opaque(left);
        if (!add_half<0>(a, left) || !add_half<16>(a + kHalfCodes, left)) return;
        a = opaque(a + 2 * kHalfCodes);
        ISONNX_UNROLL
        for (const uint32_t*& codes : codes_) {
          prefetch(codes, ahead_);
          codes = opaque(codes + kWordColumns);
        }
      }
    }
  }

  // Always returns true, as `left` is positive.
  template <int kShift>
  ISONNX_INLINE bool add_half(const float* a, ptrdiff_t left) {
    // As many vectors at once as the registers allow.
    constexpr int kVectors = kHasShortBlocks ? 2 : kStripVectors;
    ISONNX_UNROLL
    for (int first = 0; first < kStripVectors; first += kVectors) {
      Words halves[kVectors];
      ISONNX_UNROLL
      for (int v = first; v < first + kVectors; ++v) {
        halves[v - first] = Decoder::raised(load_words(codes_[panel_of(v)] + lane_of(v)) >> kShift);
      }
      ISONNX_UNROLL
      for (int i = 0; i < kHalfCodes; ++i) {
        const typename Decoder::Position at(i);
        const Floats x = a[i];
        ISONNX_UNROLL
        for (int v = first; v < first + kVectors; ++v) {
          const Floats weight = decoders_[v].number(halves[v - first], at) * scales_[v];
          chains_[v] = add_product<kFused>(chains_[v], x, weight);
        }
        if (kHasShortBlocks && left == -1 - 4 * i - first - 2 * kShift) [[unlikely]]
          return false;
      }
    }
    return true;
  }

  // The same place of the next strip.
  template <class Element>
  static ISONNX_INLINE void prefetch([[maybe_unused]] const Element* place,
                                     [[maybe_unused]] ptrdiff_t ahead) {
#ifndef __wasm__
    __builtin_prefetch(place + ahead, 0, 2);
#endif
  }

  const uint32_t* codes_[kPanels];
  ptrdiff_t places_[kPanels];
  ptrdiff_t ahead_;
  Decoder decoders_[kStripVectors];
  Floats scales_[kStripVectors];
  Floats chains_[kStripVectors];
};

template <class Action>
auto with_decoder(const BlockWeights& weights, const Action& action) {
  if (weights.values != nullptr) return action(Listed());
  if (weights.bits == 2) return action(Linear<2, true>());
  if (weights.bits == 8) return action(Linear<8, true>());
  return weights.zero_points != nullptr ? action(Linear<4, true>()) : action(Linear<4, false>());
}

}  // namespace

void dequantize(const BlockWeights& weights, ptrdiff_t first, int rows, float* panels) {
  auto* dequantize_vector = with_decoder(
      weights, []<class Decoder>(const Decoder&) { return &dequantize_columns<Decoder>; });
  for (int column = 0; column < weights.columns; column += kLanes) {
    const int in_panel = column % kPanelWidth;
    dequantize_vector(weights, column, first, first + rows,
                      panels + (column - in_panel) * rows + in_panel);
  }
}

template <bool kFused>
void multiply_row_by_blocks(const BlockProduct& product) {
  auto* multiply_strip = with_decoder(product.b, []<class Decoder>(const Decoder&) {
    return &RowStrip<kFused, Decoder>::multiply;
  });
  for (int column = 0; column < product.b.columns; column += kStripWidth) {
    multiply_strip(product, column);
  }
}

template void multiply_row_by_blocks<false>(const BlockProduct& product);
template void multiply_row_by_blocks<true>(const BlockProduct& product);

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
