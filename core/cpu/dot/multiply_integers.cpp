// With unsigned a and b, their zero points za and zb, and x = a - offset as the instructions get
// it:
//   sum (a - za)(b - zb) = sum x b + (offset - za) sum b - zb sum (a - za)
// Where x has 16 bits the offset is za. Where it has 8, it is 128, and a row of ones finds sum b.
// A row of zeros likewise finds what CrossDot adds to each column.
#include "cpu/dot/word_tile.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

constexpr uint32_t kEveryByte = 0x01010101;

uint32_t zero_point_of(const ByteMatrix& matrix, ptrdiff_t index) {
  return matrix.zero_points[index * matrix.zero_point_stride] ^ matrix.flip;
}

// Up to four bytes, made unsigned, and then `filler`.
ISONNX_INLINE uint32_t gather_word(const uint8_t* source, ptrdiff_t stride, ptrdiff_t count,
                                   uint32_t flip, uint32_t filler) {
  uint32_t word = 0;
  for (int i = 0; i < 4; ++i) word |= (i < count ? source[i * stride] ^ flip : filler) << (8 * i);
  return word;
}

// The least code, if NarrowDot can take them all. Padding would hide it.
[[maybe_unused]] int least_of_narrow_codes(const IntegerProduct& product) {
  constexpr int kNone = -1;
  if (product.depth % 4 != 0 || product.columns % kWordColumns != 0) return kNone;
  using Bytes [[gnu::vector_size(sizeof(Words))]] = uint8_t;
  constexpr ptrdiff_t kFirstLook = 4 * kWordColumns;  // Enough to rule out most wide matrices.
  const ptrdiff_t size = product.depth / 4 * product.columns;
  const int widest = NarrowDot::widest_code();
  Bytes low = Bytes{} + UINT8_MAX;
  Bytes high{};
  int least = UINT8_MAX;
  int most = 0;
  for (ptrdiff_t i = 0, end = lesser(size, kFirstLook); i < size; end = lesser(size, 16 * end)) {
    for (; i < end; i += kWordColumns) {
      ISONNX_UNROLL
      for (int lane = 0; lane < kWordColumns; lane += kLanes) {
        const auto codes = Bytes(load_words(product.b_words + i + lane));
        low = codes < low ? codes : low;
        high = codes > high ? codes : high;
      }
    }
    uint8_t bounds[2][sizeof(Bytes)];
    __builtin_memcpy(bounds[0], &low, sizeof(Bytes));
    __builtin_memcpy(bounds[1], &high, sizeof(Bytes));
    for (const int code : bounds[0]) least = lesser(least, code);
    for (const int code : bounds[1]) most = greater(most, code);
    if (most - least > widest) return kNone;
  }
  return least;
}

template <class Dot>
class Work {
 public:
  explicit Work(const IntegerProduct& product, int least_code = 0)
      : product_(product),
        words_((product.depth + 3) / 4),
        stride_(static_cast<ptrdiff_t>(PreparedRows::size_of_row(product.depth))),
        least_code_(least_code) {}

  // Apart, so that a WebAssembly engine compiles only the variants that run.
  [[gnu::noinline]] void multiply() {
    // Other columns may have had the rows laid out for another instruction.
    uint32_t& layout = row_at(product_.rows)[stride_ - 1];
    if (!product_.prepared.are_ready || layout != Dot::kGroup) {
      for (int row = 0; row < product_.rows; ++row) prepare(row);
      for (ptrdiff_t k = 0; k < 2 * words_; ++k)
        row_at(product_.rows)[k] = kHasBytes ? kEveryByte : 0;
      layout = Dot::kGroup;
    }
    for (int column = 0; column < product_.columns; column += kStripWidth) {
      for (int i = 0; i < kStripWidth; ++i) {
        zero_points_[i] =
            zero_point_of(product_.b, lesser(column + i, product_.columns - 1)) - least_code_;
      }
      if constexpr (kHasBytes || kCrosses<Dot>) {
        find_sums<1, kStripVectors>(product_.rows, column, column_terms_);
      }
      if (kHasBytes && product_.a.zero_point_stride == 0) {
        for (Words& term : column_terms_) term *= 128 - zero_point_of(product_.a, 0);
      }
      cover_strip<kShortTile, kTallTile>(*this, product_.rows, column, product_.columns);
    }
  }

  template <int kRows, int kVectors>
  ISONNX_INLINE void run(int row, int column) const {
    Words sums[kRows * kVectors];
    find_sums<kRows, kVectors>(row, column, sums);
    finish<kVectors>(opaque(sums), row, kRows, column);
  }

 private:
  static constexpr bool kHasBytes = Dot::kGroup == 4;
  static constexpr int kShortTile = kCrosses<Dot> ? 3 : 4;
  // As high as the registers allow.
  static constexpr int kTallTile =
      kPanelVectors == 4 && kHasBytes && !kIsNarrow<Dot> ? 6 : kShortTile;

  // The last word of a row holds its sum, and the one before what CrossDot adds to it.
  uint32_t* row_at(int row) const { return product_.prepared.memory + row * stride_; }

  void prepare(int row) const {
    const ByteMatrix& a = product_.a;
    const uint8_t* __restrict source = a.values + row * a.row_stride;
    uint32_t* __restrict target = row_at(row);
    const uint32_t zero_point = zero_point_of(a, row);
    const uint32_t flips = a.flip * kEveryByte;
    // Subtracts from both halves of a word without a borrow between them.
    const uint32_t raise = (0x8000 - zero_point) * 0x10001;
    uint32_t sum = 0;
    const auto put = [&](ptrdiff_t k, uint32_t word) {
      const uint32_t even = word & 0x00ff00ff;
      const uint32_t odd = (word >> 8) & 0x00ff00ff;
      sum += ((even + odd) & 0xffff) + ((even + odd) >> 16);
      if constexpr (kHasBytes) {
        target[k] = word ^ 0x80808080;
      } else {
        target[2 * k] = (even + raise) ^ 0x80008000;
        target[2 * k + 1] = (odd + raise) ^ 0x80008000;
      }
    };
    const ptrdiff_t whole_words = a.column_stride == 1 ? product_.depth / 4 : 0;
    for (ptrdiff_t k = 0; k < whole_words; ++k) {
      uint32_t word;
      __builtin_memcpy(&word, source + 4 * k, 4);
      put(k, word ^ flips);
    }
    for (ptrdiff_t k = whole_words; k < words_; ++k) {
      put(k, gather_word(source + 4 * k * a.column_stride, a.column_stride, product_.depth - 4 * k,
                         a.flip, zero_point));
    }
    target[stride_ - 1] = sum - zero_point * 4 * static_cast<uint32_t>(words_);
    if constexpr (kCrosses<Dot>) target[stride_ - 2] = cross_term(target);
  }

  uint32_t cross_term(const uint32_t* row) const {
    uint32_t term = 0;
    for (ptrdiff_t k = 0; k < 2 * words_; k += 2) {
      const auto even = static_cast<int32_t>(row[k]);
      const auto odd = static_cast<int32_t>(row[k + 1]);
      term += static_cast<uint32_t>((even >> 16) * (odd >> 16) +
                                    static_cast<int16_t>(even) * static_cast<int16_t>(odd));
    }
    return term;
  }

  template <int kRows, int kVectors>
  ISONNX_INLINE void find_sums(int row, int column, Words* target) const {
    WordTile<Dot, 8, kRows, kVectors> tile(row_at(row), stride_, product_.b_words, words_, column,
                                           product_.columns);
    tile.set_least_code(least_code_);
    if (row == product_.rows) {
      tile.skip_prefetching();
    } else {
      tile.share_prefetching(row / kTallTile, greater(product_.rows / kTallTile, 1), words_);
    }
    Words sums[kRows][kVectors];
    tile.sum_words(words_, sums);
    ISONNX_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) target[i] = sums[i / kVectors][i % kVectors];
  }

  template <int kVectors>
  ISONNX_INLINE void finish(const Words* sums, int first_row, int rows, int column) const {
    const int columns = product_.columns - column;
    const bool converts = product_.converts_to_float;
    const bool has_row_zero_points = kHasBytes && product_.a.zero_point_stride != 0;
    const uint32_t* zero_points = zero_points_ + column % kStripWidth;
    const Words* column_terms = column_terms_ + column % kStripWidth / kLanes;
#pragma GCC unroll 1
    for (int row = first_row; row < first_row + rows; ++row, sums += kVectors) {
      const uint32_t* terms = row_at(row) + stride_ - 2;
      const Words row_sum = splat_word(terms[1]);
      const Words cross_term = splat_word(kCrosses<Dot> ? terms[0] : 0);
      auto* c = reinterpret_cast<float*>(product_.c + row * product_.c_row_stride) + column;
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        if (v * kLanes >= columns) break;
        Words sum = sums[v] - load_words(zero_points + v * kLanes) * row_sum;
        if (has_row_zero_points) [[unlikely]] {
          sum += column_terms[v] * (128 - zero_point_of(product_.a, row));
        } else if (kHasBytes) {
          sum += column_terms[v];
        } else if (kCrosses<Dot>) {
          sum -= column_terms[v] + cross_term;
        }
        const Ints exact = as_ints(sum);
        store_up_to(c + v * kLanes, converts ? simd::to_floats(exact) : simd::from_bits(exact),
                    columns - v * kLanes);
      }
    }
  }

  const IntegerProduct product_;
  ptrdiff_t words_;
  ptrdiff_t stride_;
  uint32_t least_code_;
  uint32_t zero_points_[kStripWidth];
  Words column_terms_[kStripVectors]{};
};

}  // namespace

void pack_bytes(const ByteMatrix& b, ptrdiff_t depth, int columns, uint32_t* words) {
  const ptrdiff_t stride = b.row_stride;
  const uint32_t flips = b.flip * kEveryByte;
  for (int column = 0; column < columns; column += kWordColumns) {
    for (ptrdiff_t k = 0; k < depth; k += 4, words += kWordColumns) {
      const uint8_t* source = b.values + k * stride + column * b.column_stride;
      if (b.column_stride == 1 && k + 4 <= depth && column + kWordColumns <= columns) {
        for (int i = 0; i < kWordColumns; i += kLanes) {
          Words word = splat_word(flips);
          for (int row = 0; row < 4; ++row) {
            word ^= as_words(simd::load_ints(source + row * stride + i)) << (8 * row);
          }
          simd::store_ints(words + i, as_ints(word));
        }
        continue;
      }
#pragma GCC unroll 1
      for (int i = 0; i < kWordColumns; ++i) {
        const ptrdiff_t count = column + i < columns ? depth - k : 0;
        words[i] = gather_word(source + i * b.column_stride, stride, count, b.flip, 0);
      }
    }
  }
}

void multiply_integers(const IntegerProduct& product) {
  if (ByteDot::is_available()) return Work<ByteDot>(product).multiply();
  // Enough rows must share the look at the codes, or the columns' terms.
  if constexpr (kIsNarrow<NarrowDot>) {
    const int least = product.rows >= 6 ? least_of_narrow_codes(product) : -1;
    if (least >= 0) return Work<NarrowDot>(product, least).multiply();
  }
  if (product.rows >= 12) return Work<CrossDot>(product).multiply();
  Work<PairDot>(product).multiply();
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
