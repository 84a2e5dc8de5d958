// Products with block-quantized weights, which are widened to float32.
#include "cpu/dot/word_tile.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

// The weights of one vector of columns in one block.
template <int kBits>
class Dequantizer {
 public:
  static constexpr int kCodes = 32 / kBits;

  Dequantizer() = default;
  ISONNX_INLINE Dequantizer(const BlockWeights& weights, ptrdiff_t place)
      : scale_(simd::load(weights.scales + place)),
        zero_point_(as_floats(as_words(load_zero_points(weights, place)))) {}

  static ISONNX_INLINE Words mask() { return hidden(splat_word((1u << kBits) - 1)); }

  ISONNX_INLINE Floats weight(Words word, int index, Words mask) const {
    return (as_floats((word >> (index * kBits)) & mask) - zero_point_) * scale_;
  }

 private:
  static ISONNX_INLINE Floats as_floats(Words x) { return simd::to_floats(as_ints(opaque(x))); }

  Floats scale_;
  Floats zero_point_;
};

// One vector of columns.
template <int kBits>
void dequantize_columns(const BlockWeights& weights, int column, ptrdiff_t first, ptrdiff_t end,
                        float* target) {
  constexpr int kCodes = Dequantizer<kBits>::kCodes;
  const uint32_t* codes =
      weights.codes + place_in_panels(column, words_of(weights)) + first / kCodes * kWordColumns;
  const Words mask = Dequantizer<kBits>::mask();
  for (ptrdiff_t block = first / weights.block; first < end; ++block) {
    const Dequantizer<kBits> of_block(
        weights, place_in_panels(column, weights.blocks) + block * kWordColumns);
    const ptrdiff_t stop = lesser(end, (block + 1) * weights.block);
#pragma GCC unroll 1
    for (; first < stop; first += kCodes, codes += kWordColumns) {
      const Words word = load_words(codes);
      ISONNX_UNROLL
      for (int i = 0; i < kCodes; ++i) {
        simd::store(target + i * kPanelWidth, of_block.weight(word, i, mask));
      }
      target = opaque(target + kCodes * kPanelWidth);
    }
  }
}

// A single row uses each weight once, so the weights go from their codes straight to the chains.
template <bool kFused, int kBits>
void multiply_row_strip(const BlockProduct& product, int column) {
  constexpr int kCodes = Dequantizer<kBits>::kCodes;
  constexpr int kVectors = kStripVectors;
  const BlockWeights& b = product.b;
  const Words mask = Dequantizer<kBits>::mask();
  const uint32_t* codes[kVectors];
  ptrdiff_t places[kVectors];
  Floats chains[kVectors];
  ISONNX_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    const int first = column + v * kLanes < b.columns ? column + v * kLanes : column;
    codes[v] = b.codes + place_in_panels(first, words_of(b));
    places[v] = place_in_panels(first, b.blocks);
    chains[v] = 0.0f;
  }
  const float* a = product.a;
  for (ptrdiff_t block = 0; block < b.blocks; ++block) {
    Dequantizer<kBits> of_block[kVectors];
    ISONNX_UNROLL
    for (int v = 0; v < kVectors; ++v) of_block[v] = {b, places[v] + block * kWordColumns};
    const float* stop = product.a + lesser(product.depth, (block + 1) * b.block);
    for (; a < stop; a = opaque(a + kCodes)) {
      ISONNX_UNROLL
      for (int i = 0; i < kCodes * kVectors; ++i) {
        const int v = i % kVectors;
        const Floats weight = of_block[v].weight(load_words(codes[v]), i / kVectors, mask);
        chains[v] = add_product<kFused>(chains[v], a[i / kVectors], weight);
      }
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v) codes[v] = opaque(codes[v] + kWordColumns);
    }
  }
  ISONNX_UNROLL
  for (int v = 0; v < kVectors; ++v, column += kLanes) {
    const int lanes = b.columns - column;
    if (lanes <= 0) return;
    store_up_to(product.c + column, chains[v] + last_addend(product.bias, column, lanes), lanes);
  }
}

}  // namespace

void dequantize(const BlockWeights& weights, ptrdiff_t first, int rows, float* panels) {
  auto* dequantize_vector = weights.bits == 2   ? dequantize_columns<2>
                            : weights.bits == 4 ? dequantize_columns<4>
                                                : dequantize_columns<8>;
  for (int column = 0; column < weights.columns; column += kLanes) {
    const int in_panel = column % kPanelWidth;
    dequantize_vector(weights, column, first, first + rows,
                      panels + (column - in_panel) * rows + in_panel);
  }
}

template <bool kFused>
void multiply_row_by_blocks(const BlockProduct& product) {
  auto* multiply_strip = product.b.bits == 2   ? multiply_row_strip<kFused, 2>
                         : product.b.bits == 4 ? multiply_row_strip<kFused, 4>
                                               : multiply_row_strip<kFused, 8>;
  for (int column = 0; column < product.b.columns; column += kStripWidth) {
    multiply_strip(product, column);
  }
}

template void multiply_row_by_blocks<false>(const BlockProduct& product);
template void multiply_row_by_blocks<true>(const BlockProduct& product);

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
