// Products with weights that are stored in 16 bits.
#include "cpu/dot/thin_tile.h"
#include "cpu/dot/word_tile.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

template <bool kIsFine>
class Widener {
 public:
  ISONNX_INLINE explicit Widener(NarrowWeights form)
      : mask_(splat_word(*opaque(&kMask))),
        // Or LLVM leaves other data in the lanes that it does not need, where subnormals are slow.
        unit_(simd::from_bits(as_ints(opaque(splat_word(simd::bit_cast<uint32_t>(form.unit)))))) {}

  // Without the unit.
  ISONNX_INLINE Floats code(Words word, int index) const {
#if defined(__wasm__) || defined(ISONNX_ISA_AVX2)
    // One instruction for two shifts, which are what limits the loop.
    if (kIsFine && index == 0)
      return simd::from_bits(as_ints(PairDot::pairs_of(word, shifter_) & mask_));
#endif
    if (index == 0) word <<= 16;
    if (!kIsFine) return simd::from_bits(as_ints(index == 0 ? word : word & mask_));
    return simd::from_bits((as_ints(word) >> 3) & as_ints(mask_));
  }
  ISONNX_INLINE Floats scaled(Floats x) const { return kIsFine ? x * unit_ : x; }
  ISONNX_INLINE Floats weight(Words word, int index) const { return scaled(code(word, index)); }

 private:
  // Loaded, or V8 would build it anew in each pass of a loop.
  static constexpr uint32_t kMask = kIsFine ? NarrowWeights::kFineBits : 0xffff0000;
  static constexpr uint32_t kShifter = 1 << 13;

  Words mask_;
  Floats unit_;
  [[maybe_unused]] Words shifter_ = splat_word(*opaque(&kShifter));
};

// The panels that are read side by side. Those beyond the last column stand in for the first one.
template <int kPanels>
struct Streams {
  ISONNX_INLINE Streams(const NarrowPanels& b, int column) {
    ISONNX_UNROLL
    for (int i = 0; i < kPanels; ++i) {
      const int first = column + i * kWordColumns;
      places[i] = b.words + place_in_panels(first < b.columns ? first : column, b.depth / 2);
    }
  }

  const uint32_t* places[kPanels];
};

ISONNX_INLINE void finish_chains(const NarrowProduct& product, int row, int column, Floats chains) {
  const int lanes = product.b.columns - column;
  if (lanes <= 0) return;
  store_up_to(product.c + row * product.c_row_stride + column,
              chains + last_addend(product.bias, column, lanes), lanes);
}

// A single row's chains stay in registers. The unit multiplies its activations instead of the
// weights, which gives the same products unless that overflows.
constexpr int kRowPanels = kLanes < 8 ? (kLanes + 1) / 2 : 4;

constexpr int kRowVectors = kRowPanels * kWordColumns / kLanes;

template <bool kFused, bool kIsFine>
ISONNX_INLINE void add_row(const NarrowProduct& product, int column, Floats* chains) {
  const Widener<kIsFine> widener(product.b.form);
  Streams<kRowPanels> streams(product.b, column);
  const float* a = product.a;
  for (ptrdiff_t left = product.b.depth; left != 0; left = opaque(left - 2), a = opaque(a + 2)) {
    const Floats x[] = {widener.scaled(a[0]), widener.scaled(a[1])};
    ISONNX_UNROLL
    for (int v = 0; v < kRowVectors; ++v) {
      if (kHasShortBlocks && v > 0 && v % 2 == 0 && left == -v) [[unlikely]]
        return;
      const Words word =
          load_words(streams.places[v * kLanes / kWordColumns] + v * kLanes % kWordColumns);
      ISONNX_UNROLL
      for (int i = 0; i < 2; ++i) {
        chains[v] = add_product<kFused>(chains[v], x[i], widener.code(word, i));
      }
    }
    ISONNX_UNROLL
    for (const uint32_t*& place : streams.places) place = opaque(place + kWordColumns);
  }
}

template <bool kFused, bool kIsFine>
[[gnu::noinline]] void multiply_narrow_row(const NarrowProduct& product, int column) {
  Floats chains[kRowVectors];
  ISONNX_UNROLL
  for (Floats& chain : chains) chain = 0.0f;
  add_row<kFused, kIsFine>(product, column, chains);
  ISONNX_UNROLL
  for (int v = 0; v < kRowVectors; ++v) finish_chains(product, 0, column + v * kLanes, chains[v]);
}

bool stays_finite(const NarrowProduct& product) {
  const Floats unit = product.b.form.unit;
  Floats largest = 0.0f;
  for (ptrdiff_t k = 0; k < product.b.depth; k += kLanes) {
    const auto count = static_cast<int>(lesser<ptrdiff_t>(product.b.depth - k, kLanes));
    largest = simd::at_least(largest, simd::abs(load_up_to(product.a + k, count)));
  }
  return simd::all(largest * unit < INFINITY);
}

constexpr int kTilePanels = 4;

template <bool kFused, bool kIsFine>
[[gnu::noinline]] void multiply_narrow_rows(const NarrowProduct& product, int column) {
  constexpr int kVectors = kLanes < 16 ? 2 : 1;
  constexpr int kColumns = kTilePanels * kWordColumns;
  const Widener<kIsFine> widener(product.b.form);
  const Streams<kTilePanels> streams(product.b, column);
  const ptrdiff_t depth = product.b.depth;
  const ptrdiff_t a_stride = product.a_row_stride;
  const int rows = product.rows;
  float sums[ThinProduct::kMaxRows * kColumns];
  for (int i = 0; i < rows * kColumns; i += kLanes) simd::store(sums + i, 0.0f);
  const auto add_links = [&]<int kLinks>(ptrdiff_t k) {
#pragma GCC unroll 1
    for (unsigned first = 0; first < kColumns; first += kVectors * kLanes) {
      const uint32_t* words = opaque(streams.places[first / kWordColumns] + k / 2 * kWordColumns +
                                     first % kWordColumns);
      Floats weights[kLinks][kVectors];
      ISONNX_UNROLL
      for (int i = 0; i < kLinks * kVectors; ++i) {
        const int link = i / kVectors;
        const Words word = load_words(words + link / 2 * kWordColumns + i % kVectors * kLanes);
        weights[link][i % kVectors] = widener.weight(word, link % 2);
      }
      add_tile<kFused>(weights, product.a + k, a_stride, sums + first, kColumns, rows);
    }
  };
  for (ptrdiff_t k = 0; k + 4 <= depth; k += 4) add_links.template operator()<4>(k);
  if (depth % 4 != 0) add_links.template operator()<2>(depth - 2);
  for (int i = 0; i < rows * kColumns; i += kLanes) {
    finish_chains(product, i / kColumns, column + i % kColumns, simd::load(sums + i));
  }
}

template <bool kIsFine>
void widen_panels(const NarrowPanels& b, ptrdiff_t first, int rows, float* panels) {
  const Widener<kIsFine> widener(b.form);
  for (int column = 0; column < b.columns; column += kLanes) {
    const uint32_t* words =
        b.words + place_in_panels(column, b.depth / 2) + first / 2 * kWordColumns;
    float* target = panels + (column - column % kPanelWidth) * rows + column % kPanelWidth;
    for (int k = 0; k < rows; k += 2, words += kWordColumns, target += 2 * kPanelWidth) {
      const Words word = load_words(words);
      simd::store(target, widener.weight(word, 0));
      simd::store(target + kPanelWidth, widener.weight(word, 1));
    }
  }
}

}  // namespace

void widen(const NarrowPanels& b, ptrdiff_t first, int rows, float* panels) {
  (b.form.unit != 0 ? widen_panels<true> : widen_panels<false>)(b, first, rows, panels);
}

template <bool kFused>
void multiply_narrow(const NarrowProduct& product) {
  const bool is_fine = product.b.form.unit != 0;
  auto* multiply_strip =
      is_fine ? multiply_narrow_rows<kFused, true> : multiply_narrow_rows<kFused, false>;
  int panels = kTilePanels;
  if (product.rows == 1 && (!is_fine || stays_finite(product))) {
    multiply_strip =
        is_fine ? multiply_narrow_row<kFused, true> : multiply_narrow_row<kFused, false>;
    panels = kRowPanels;
  }
  for (int column = 0; column < product.b.columns; column += panels * kWordColumns) {
    multiply_strip(product, column);
  }
}

template void multiply_narrow<false>(const NarrowProduct& product);
#ifndef ISONNX_ISA_WASM128
template void multiply_narrow<true>(const NarrowProduct& product);
#endif

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
