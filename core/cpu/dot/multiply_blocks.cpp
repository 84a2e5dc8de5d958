// Products with block-quantized weights, for which the activations are quantized too.
#include "cpu/dot/word_tile.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

constexpr int kRun = 16;  // Every block is a multiple of this long.

// A prepared row holds, for each block, its step, minus the sum of its integers, and the integers.
template <class Dot, int kBits, bool kHasFma>
class Work {
 public:
  Work(const BlockProduct& product, bool is_fused)
      : product_(product),
        stride_(
            static_cast<ptrdiff_t>(PreparedRows::size_of_row(product.b.blocks * product.b.block))),
        is_fused_(is_fused) {}

  // Apart, so that a WebAssembly engine compiles only the variants that run.
  [[gnu::noinline]] void multiply() const {
    for (int row = 0; !product_.prepared.are_ready && row < product_.rows; ++row) prepare(row);
    for (int column = 0; column < product_.b.columns; column += kStripWidth) {
      cover_strip<4>(*this, product_.rows, column, product_.b.columns);
    }
  }

  template <int kRows, int kVectors>
  ISONNX_INLINE void run(int row, int column) const {
    const BlockWeights& b = product_.b;
    const uint32_t* a = product_.prepared.memory + row * stride_;
    WordTile<Dot, kBits, kRows, kVectors> tile(a + 2 * b.blocks, stride_, b.codes, words_of(b),
                                               column, b.columns);
    ptrdiff_t places[kVectors];
    for (int v = 0; v < kVectors; ++v) {
      const int first = column + v * kLanes;
      places[v] = place_in_panels(first < b.columns ? first : column, b.blocks);
    }
    Floats chains[kRows][kVectors] = {};
    for (ptrdiff_t place = 0; place < b.blocks * kWordColumns; place += kWordColumns, a += 2) {
      // Only the sums of one run need registers.
      Words totals[kRows][kVectors];
      Words(*const earlier)[kVectors] = opaque(totals);
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const Words zero_points = as_words(load_zero_points(b, places[v] + place));
        ISONNX_UNROLL
        for (int i = 0; i < kRows; ++i) earlier[i][v] = zero_points * a[i * stride_ + 1];
      }
      for (ptrdiff_t left = b.block; left > 0; left -= kLongestRun) {
        Words sums[kRows][kVectors];
        tile.sum_words(lesser(left, kLongestRun) / kCodes, sums);
        ISONNX_UNROLL
        for (int i = 0; i < kRows * kVectors; ++i) {
          earlier[i / kVectors][i % kVectors] += Dot::total(sums[i / kVectors][i % kVectors]);
        }
      }
      ISONNX_UNROLL
      for (int i = 0; i < kRows * kVectors; ++i) {
        const Floats step = simd::bit_cast<float>(a[i / kVectors * stride_]);
        const Floats scale = step * simd::load(b.scales + places[i % kVectors] + place);
        const Floats sum = simd::to_floats(as_ints(earlier[i / kVectors][i % kVectors]));
        Floats& chain = opaque(chains[i / kVectors])[i % kVectors];
        chain = link(chain, sum, scale);
      }
    }
    for (int v = 0; v < kVectors && column < b.columns; ++v, column += kLanes) {
      const Floats addend = last_addend(product_.bias, column, b.columns - column);
      for (int i = 0; i < kRows; ++i) {
        store_up_to(product_.c + (row + i) * product_.c_row_stride + column, chains[i][v] + addend,
                    b.columns - column);
      }
    }
  }

 private:
  static constexpr int kCodes = 32 / kBits;
  static constexpr int kSteps = kCodes / Dot::kGroup;
  static constexpr ptrdiff_t kLongestRun = 32;  // What SmallCodeDot's sums hold.

  ISONNX_INLINE Floats link(Floats chain, Floats sum, Floats scale) const {
#ifdef __wasm__
    if constexpr (!kHasFma) return simd::fma_in_software(sum, scale, chain);
#endif
    return is_fused_ ? add_product<true>(chain, sum, scale) : add_product<false>(chain, sum, scale);
  }

  static Floats load_or_zeros(const float* a, ptrdiff_t k, ptrdiff_t end) {
    return k < end ? load_up_to(a + k, static_cast<int>(lesser<ptrdiff_t>(end - k, kLanes))) : 0.0f;
  }

  void prepare(int row) const {
    const ptrdiff_t block = product_.b.block;
    const ptrdiff_t depth = product_.depth;
    const float* a = product_.a + row * depth;
    uint32_t* header = product_.prepared.memory + row * stride_;
    uint32_t* target = header + 2 * product_.b.blocks;
    for (ptrdiff_t first = 0; first < depth; first += block, header += 2) {
      Floats largest = 0.0f;
      for (ptrdiff_t k = first; k < first + block; k += kLanes) {
        largest = simd::maximum(largest, simd::abs(load_or_zeros(a, k, depth)));
      }
      const float step =
          simd::fold_by_halves(largest, [](Floats x, Floats y) { return simd::maximum(x, y); }) /
          127;
      uint32_t sum = 0;
      for (ptrdiff_t k = first; k < first + block; k += kRun, target += kRun / Dot::kGroup) {
        int32_t integers[kRun];
        for (int i = 0; i < kRun; i += kLanes) {
          const Floats x = simd::round(load_or_zeros(a, k + i, depth) / step);
          simd::store_ints(integers + i,
                           simd::to_ints(simd::at_most(simd::at_least(x, -127.0f), 127.0f)));
        }
        typename Dot::Activation ordered[kRun];
        ISONNX_UNROLL
        for (int i = 0; i < kRun; ++i) {
          const int32_t integer =
              integers[i - i % kCodes + i % kCodes / Dot::kGroup + i % Dot::kGroup * kSteps];
          ordered[i] = static_cast<typename Dot::Activation>(integer);
          sum -= static_cast<uint32_t>(integers[i]);
        }
        __builtin_memcpy(target, ordered, sizeof(ordered));
      }
      header[0] = simd::bit_cast<uint32_t>(step);
      header[1] = sum;
    }
  }

  const BlockProduct product_;
  ptrdiff_t stride_;
  bool is_fused_;
};

template <bool kHasFma>
void multiply_with_best_dot(const BlockProduct& product, bool is_fused) {
  const bool has_byte_dot = ByteDot::is_available();
  if (product.b.bits == 2) return Work<SmallCodeDot, 2, kHasFma>(product, is_fused).multiply();
  if (product.b.bits == 4) {
    if (has_byte_dot) return Work<ByteDot, 4, kHasFma>(product, is_fused).multiply();
    return Work<SmallCodeDot, 4, kHasFma>(product, is_fused).multiply();
  }
  if (has_byte_dot) return Work<ByteDot, 8, kHasFma>(product, is_fused).multiply();
  Work<PairDot, 8, kHasFma>(product, is_fused).multiply();
}

}  // namespace

template <bool kFused>
void multiply_blocks(const BlockProduct& product) {
  multiply_with_best_dot<true>(product, kFused);
}

#ifdef ISONNX_ISA_WASM_RELAXED
void multiply_blocks_without_fma(const BlockProduct& product) {
  multiply_with_best_dot<false>(product, true);
}
#endif

template void multiply_blocks<false>(const BlockProduct& product);
template void multiply_blocks<true>(const BlockProduct& product);

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
