// With unsigned a and b, their zero points za and zb, and x = a - offset as the instructions get
// it:
//   sum (a - za)(b - zb) = sum x b + (offset - za) sum b - zb sum (a - za)
// Where x has 16 bits the offset is za. Where it has 8, it is 128, and a row of ones finds sum b.
// A row of zeros likewise finds what CrossDot adds to each column.
#include "kernels/dot/word_tile.h"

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

template <class Dot>
class Work {
 public:
  explicit Work(const IntegerProduct& product)
      : product_(product),
        words_((product.depth + 3) / 4),
        stride_(static_cast<ptrdiff_t>(PreparedRows::size_of_row(product.depth))) {}

  void multiply() {
    if (!product_.prepared.are_ready) {
      for (int row = 0; row < product_.rows; ++row) prepare(row);
      for (ptrdiff_t k = 0; k < 2 * words_; ++k)
        row_at(product_.rows)[k] = kHasBytes ? kEveryByte : 0;
    }
    for (int column = 0; column < product_.columns; column += kStripWidth) {
      for (int i = 0; i < kStripWidth; ++i) {
        zero_points_[i] = zero_point_of(product_.b, lesser(column + i, product_.columns - 1));
      }
      if constexpr (kHasBytes || kCrosses<Dot>) {
        find_sums<1, kStripVectors>(product_.rows, column, column_sums_);
      }
      cover_strip<kCrosses<Dot> ? 3 : 4>(*this, product_.rows, column, product_.columns);
    }
  }

  template <int kRows, int kVectors>
  ISONNX_INLINE void run(int row, int column) const {
    Words sums[kRows * kVectors];
    find_sums<kRows, kVectors>(row, column, sums);
    for (int i = 0; i < kRows; ++i) finish<kVectors>(opaque(sums + i * kVectors), row + i, column);
  }

 private:
  static constexpr bool kHasBytes = Dot::kGroup == 4;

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
    Words sums[kRows][kVectors];
    tile.sum_words(words_, sums);
    ISONNX_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) target[i] = sums[i / kVectors][i % kVectors];
  }

  template <int kVectors>
  ISONNX_INLINE void finish(const Words* sums, int row, int column) const {
    const uint32_t row_sum = row_at(row)[stride_ - 1];
    auto* c = reinterpret_cast<float*>(product_.c + row * product_.c_row_stride);
    for (int v = 0; v < kVectors && column < product_.columns; ++v, column += kLanes) {
      Words sum = sums[v] - load_words(zero_points_ + column % kStripWidth) * row_sum;
      if constexpr (kHasBytes) {
        sum += column_sums_[column % kStripWidth / kLanes] * (128 - zero_point_of(product_.a, row));
      }
      if constexpr (kCrosses<Dot>) {
        sum -= column_sums_[column % kStripWidth / kLanes] + row_at(row)[stride_ - 2];
      }
      const Ints exact = as_ints(sum);
      store_up_to(c + column,
                  product_.converts_to_float ? simd::to_floats(exact) : simd::from_bits(exact),
                  product_.columns - column);
    }
  }

  const IntegerProduct product_;
  ptrdiff_t words_;
  ptrdiff_t stride_;
  uint32_t zero_points_[kStripWidth];
  Words column_sums_[kStripVectors];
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
  // Enough rows must share the columns' terms.
  if (product.rows >= 12) return Work<CrossDot>(product).multiply();
  Work<PairDot>(product).multiply();
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
