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

ISONNX_INLINE uint32_t sum_of_lanes(Words x) {
  uint32_t lanes[kLanes];
  simd::store_ints(lanes, as_ints(x));
  uint32_t sum = 0;
  for (const uint32_t lane : lanes) sum += lane;
  return sum;
}

template <int kFirst>
constexpr int zipped(int lane) {
  return kFirst + lane / 2 + lane % 2 * kLanes;
}

ISONNX_INLINE void store_interleaved(uint32_t* target, Words even, Words odd) {
#ifdef ISONNX_ISA_SCALAR
  target[0] = even;
  target[1] = odd;
#else
  const Floats a = simd::from_bits(as_ints(even));
  const Floats b = simd::from_bits(as_ints(odd));
  simd::store_ints(target, simd::to_bits(simd::shuffle<zipped<0> >(a, b)));
  simd::store_ints(target + kLanes, simd::to_bits(simd::shuffle<zipped<kLanes / 2> >(a, b)));
#endif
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
      if (column == 0 || product_.b.zero_point_stride != 0) find_zero_points(column);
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
    if (is_plain_ && column + kVectors * kLanes <= product_.columns) [[likely]] {
      return finish_plainly<kRows, kVectors>(opaque(sums), row, column);
    }
    finish<kVectors>(opaque(sums), row, kRows, column);
  }

 private:
  static constexpr bool kHasBytes = Dot::kGroup == 4;
  static constexpr int kShortTile = kCrosses<Dot> ? 3 : 4;
  // As high as the registers allow.
  static constexpr int kTallTile =
      kPanelVectors == 4 && kHasBytes && !kIsNarrow<Dot> ? 6 : kShortTile;

  void find_zero_points(int column) {
    is_plain_ = product_.converts_to_float && product_.a.zero_point_stride == 0;
    for (int i = 0; i < kStripWidth; ++i) {
      zero_points_[i] =
          zero_point_of(product_.b, lesser(column + i, product_.columns - 1)) - least_code_;
      is_plain_ &= zero_points_[i] == zero_points_[0];
    }
  }

  // The last word of a row holds its sum, and the one before what CrossDot adds to it.
  uint32_t* row_at(int row) const { return product_.prepared.memory + row * stride_; }

  // The next vector of a row's words, made unsigned. Bytes past the row's end are the zero point.
  ISONNX_INLINE Words words_at(const uint8_t* source, ptrdiff_t first, uint32_t zero_point) const {
    const ByteMatrix& a = product_.a;
    const ptrdiff_t left = product_.depth - 4 * first;
    Words words;
    if (a.column_stride == 1 && left >= 4 * kLanes) {
      __builtin_memcpy(&words, source + 4 * first, sizeof(words));
      return words ^ (a.flip * kEveryByte);
    }
    if (a.column_stride == 1 && (left | reinterpret_cast<intptr_t>(source)) % 4 == 0) {
      const auto count = static_cast<int>(left / 4);
      const Words filler = splat_word(zero_point * kEveryByte);
      const Words loaded = as_words(simd::to_bits(
          simd::load_partial(reinterpret_cast<const float*>(source + 4 * first), count)));
      static constexpr int32_t kPositions[] = {0, 1, 2,  3,  4,  5,  6,  7,
                                               8, 9, 10, 11, 12, 13, 14, 15};
      return as_words(simd::select(simd::load_ints(kPositions) < count,
                                   as_ints(loaded ^ (a.flip * kEveryByte)), as_ints(filler)));
    }
    uint32_t gathered[kLanes];
#pragma GCC unroll 1
    for (ptrdiff_t i = 0; i < kLanes; ++i) {
      const uint8_t* bytes = source + 4 * (first + i) * a.column_stride;
      if (4 * i >= left) {
        gathered[i] = zero_point * kEveryByte;
      } else {
        gathered[i] = gather_word(bytes, a.column_stride, left - 4 * i, a.flip, zero_point);
      }
    }
    return load_words(gathered);
  }

  // It writes whole vectors, for which the row has room.
  void prepare(int row) const {
    const uint8_t* source = product_.a.values + row * product_.a.row_stride;
    uint32_t* target = row_at(row);
    const uint32_t zero_point = zero_point_of(product_.a, row);
    const Words lowering = splat_word((0x10000 - zero_point) % 0x10000 * 0x10001);
    const Words ones = hidden(splat_word(0x10001));
    const Words low_bytes = hidden(splat_word(0x00ff00ff));
    Words sums{};
    Words cross_terms{};
    for (ptrdiff_t k = 0; k < words_; k += kLanes) {
      const Words words = words_at(source, k, zero_point);
      const Words even = add_halves(words & low_bytes, lowering);
      const Words odd = add_halves(high_bytes(words), lowering);
      sums = PairDot::add(sums, add_halves(even, odd), ones);
      if constexpr (kCrosses<Dot>) cross_terms = PairDot::add(cross_terms, even, odd);
      if constexpr (kHasBytes) {
        simd::store_ints(target + k, as_ints(words ^ 0x80808080));
      } else {
        store_interleaved(target + 2 * k, even, odd);
      }
    }
    target[stride_ - 1] = sum_of_lanes(sums);
    if constexpr (kCrosses<Dot>) target[stride_ - 2] = sum_of_lanes(cross_terms);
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

  // The usual case of finish(): whole vectors of floats, with one zero point on each side.
  template <int kRows, int kVectors>
  ISONNX_INLINE void finish_plainly(const Words* sums, int row, int column) const {
    const Words* column_terms = column_terms_ + column % kStripWidth / kLanes;
    const uint32_t* terms = row_at(row) + stride_ - 2;
    const ptrdiff_t stride = product_.c_row_stride;
    auto* c = reinterpret_cast<float*>(product_.c + row * stride) + column;
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i, terms += stride_, c += stride) {
      const Words row_term =
          splat_word(terms[1] * zero_points_[0] + (kCrosses<Dot> ? terms[0] : 0));
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        Words sum = sums[i * kVectors + v] - row_term;
        if (kHasBytes) sum += column_terms[v];
        if (kCrosses<Dot>) sum -= column_terms[v];
        simd::store(c + v * kLanes, simd::to_floats(as_ints(sum)));
      }
    }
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
  bool is_plain_ = false;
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
