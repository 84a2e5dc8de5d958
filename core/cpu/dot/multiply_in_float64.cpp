// Exact fused chains without an FMA instruction.
//
// The product of two floats is exact in float64. The float64 sum is then rounded to 24 bits by
// adding half a unit to its bits and clearing the low 29. That is the FMA's result, unless
// - the float64 sum lay on the midpoint of two floats. Such a link is done again. That is rare,
//   except with the short products of weights that were trained in 16 bits.
// - the sum is out of float32's normal range. With every product that is not 0 between 2^-102 and
//   2^102, each sum is a multiple of 2^-149, and so exact where it is subnormal, and no link is
//   large enough to carry a finite sum to infinity. Other pieces take the slow way throughout.
// In that range the weights are finite, so zeros are skipped as zeros.h explains.
#include "cpu/dot/loops.h"

#ifdef ISONNX_ISA_WASM128

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

constexpr int kLinks = 64;  // Of a piece.
constexpr int kRows = 40;
constexpr int kStripVectors = 4;

// The least magnitude above 0 and the greatest. They are kept as bits, which order as numbers do.
struct MagnitudeRange {
  void include(Floats x) {
    const v128_t bits = simd::raw(simd::abs(x));
    // Subtracting 1 sends 0 to the top.
    least = wasm_u32x4_min(least, wasm_i32x4_sub(bits, wasm_i32x4_splat(1)));
    greatest = wasm_u32x4_max(greatest, bits);
  }

  // Lane by lane.
  bool suits(const MagnitudeRange& other) const {
    return simd::all((simd::as_floats(least) * simd::as_floats(other.least) >= 0x1p-101f) &
                     (simd::as_floats(greatest) * simd::as_floats(other.greatest) <= 0x1p101f));
  }

  v128_t least = wasm_f32x4_splat(1);
  v128_t greatest = wasm_f32x4_splat(1);
};

// A piece of a strip of columns, as float64.
struct WideWeights {
  using Link = v128_t[2 * kStripVectors];

  // Vectors beyond the last column repeat the first.
  void fill(const Product& product, int first_link, int count, int column) {
    MagnitudeRange all;
    for (int v = 0; v < kStripVectors; ++v) {
      const int at = column + v * kLanes < product.columns ? column + v * kLanes : column;
      const float* b = product.b + at / kPanelWidth * product.b_panel_stride + at % kPanelWidth +
                       first_link * product.b_row_stride;
      for (int k = 0; k < count; ++k, b += product.b_row_stride) {
        all.include(simd::load(b));
        links[k][2 * v] = wasm_f64x2_promote_low_f32x4(wasm_v128_load64_zero(b));
        links[k][2 * v + 1] = wasm_f64x2_promote_low_f32x4(wasm_v128_load64_zero(b + 2));
      }
    }
    range = all;
  }

  Link links[kLinks];
  MagnitudeRange range;
};

// A piece of one row.
struct WideRow {
  struct Link {
    double value;
    const v128_t* weights;
  };

  void fill(const Product& product, int row, int first_link, int count,
            const WideWeights& weights) {
    MagnitudeRange all;
    const int length = product.segment_length;
    const float* const* segment = product.a + first_link / length * product.rows + row;
    int end = 0;
    for (int i = 0, k = first_link % length; i < count; ++i, ++k) {
      if (k == length) {
        k = 0;
        segment += product.rows;
      }
      const float x = (*segment)[k];
      all.include(x);
      values[i] = x;
      nonzeros[end] = {x, weights.links[i]};
      end += x != 0 ? 1 : 0;
    }
    range = all;
    nonzero_count = end;
  }

  MagnitudeRange range;
  Link nonzeros[kLinks];
  int nonzero_count;
  float values[kLinks];
};

template <int kVectors>
ISONNX_INLINE void widen(const Floats* sums, v128_t* wide) {
  ISONNX_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    wide[2 * v] = simd::lower_doubles(sums[v]);
    wide[2 * v + 1] = simd::upper_doubles(sums[v]);
  }
}

ISONNX_INLINE v128_t exact_link(v128_t x, v128_t weights, v128_t sum) {
  const v128_t odd = simd::odd_sum(wasm_f64x2_mul(x, weights), sum);
  return wasm_f64x2_promote_low_f32x4(wasm_f32x4_demote_f64x2_zero(odd));
}

// Looking for midpoints in each link costs half as much again. Without that, it gives up at the end
// if it has met one, and leaves the sums alone.
template <int kVectors, bool kMendsMidpoints>
[[gnu::noinline]] bool try_to_add(Floats* sums, const WideRow& row) {
  // Volatile, or the engine would build these anew at each use.
  static const volatile int64_t kHalf = int64_t{1} << 28;
  const v128_t half = wasm_i64x2_splat(kHalf);
  const v128_t kept = wasm_i64x2_splat(-2 * kHalf);
  v128_t wide[2 * kVectors];
  widen<kVectors>(sums, wide);
  v128_t least_rest = ~half;
  const WideRow::Link* const end = row.nonzeros + row.nonzero_count;
#pragma GCC unroll 1
  for (const WideRow::Link* link = row.nonzeros; link != end; link = opaque(link + 1)) {
    const v128_t x = wasm_v128_load64_splat(&link->value);
    const v128_t* weights = opaque(link->weights);
    ISONNX_UNROLL
    for (int v = 0; v < 2 * kVectors; v += 2) {
      v128_t raised[2];
      v128_t rounded[2];
      ISONNX_UNROLL
      for (int i = 0; i < 2; ++i) {
        const v128_t sum = wasm_f64x2_add(wasm_f64x2_mul(x, weights[v + i]), wide[v + i]);
        raised[i] = wasm_i64x2_add(sum, half);
        rounded[i] = raised[i] & kept;
      }
      if constexpr (!kMendsMidpoints) {
        least_rest =
            wasm_u32x4_min(least_rest, wasm_u32x4_min(wasm_i32x4_sub(raised[0], rounded[0]),
                                                      wasm_i32x4_sub(raised[1], rounded[1])));
      } else if (simd::any_byte(wasm_i64x2_eq(raised[0], rounded[0]) |
                                wasm_i64x2_eq(raised[1], rounded[1]))) [[unlikely]] {
        // Keeps this a branch, and the products out of the registers.
        asm volatile("" : "+r"(weights));
        ISONNX_UNROLL
        for (int i = 0; i < 2; ++i) rounded[i] = exact_link(x, weights[v + i], wide[v + i]);
      }
      wide[v] = rounded[0];
      wide[v + 1] = rounded[1];
    }
  }
  if (least_rest[0] == 0 || least_rest[2] == 0) return false;
  ISONNX_UNROLL
  for (int v = 0; v < kVectors; ++v) sums[v] = simd::narrow_doubles(wide[2 * v], wide[2 * v + 1]);
  return true;
}

template <int kVectors>
[[gnu::noinline]] void add_exactly(Floats* sums, const WideRow& row, const WideWeights& weights,
                                   int count) {
  for (int k = 0; k < count; ++k) {
    const v128_t x = wasm_f64x2_splat(row.values[k]);
    v128_t wide[2 * kVectors];
    widen<kVectors>(sums, wide);
    ISONNX_UNROLL
    for (int v = 0; v < 2 * kVectors; ++v)
      wide[v] = simd::odd_sum(wasm_f64x2_mul(x, weights.links[k][v]), wide[v]);
    ISONNX_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[v] = simd::narrow_doubles(wide[2 * v], wide[2 * v + 1]);
  }
}

// Whether each product is exact in float32, as those of float16 numbers are. Multiplying and then
// adding has the FMA's bits then.
bool has_short_products(const Product& product) {
  const int depth = product.segments * product.segment_length;
  MagnitudeRange ranges[2];
  Ints seen[2] = {0, 0};
  const auto include = [&](int side, Floats x) {
    ranges[side].include(x);
    seen[side] = seen[side] | simd::to_bits(x);
  };
  // Of 12 bits each.
  const auto are_short = [&] { return !simd::any(((seen[0] | seen[1]) & 0xfff) != 0); };
  for (int i = 0; i < product.segments * product.rows && are_short(); ++i) {
    for (int k = 0; k < product.segment_length; ++k) include(0, product.a[i][k]);
  }
  for (int column = 0; column < product.columns && are_short(); column += kLanes) {
    const float* b =
        product.b + column / kPanelWidth * product.b_panel_stride + column % kPanelWidth;
    for (int k = 0; k < depth; ++k) include(1, simd::load(b + k * product.b_row_stride));
  }
  return are_short() && ranges[0].suits(ranges[1]);
}

class Work {
 public:
  explicit Work(const Product& product)
      : product_(product), depth_(product.segments * product.segment_length) {}

  void multiply_rows(int first_row, int rows) {
    for (int link = 0; link == 0 || link < depth_; link += kLinks) {
      const int links = lesser(kLinks, depth_ - link);
      for (int i = 0; i < rows && links > 0; ++i)
        rows_[i].fill(product_, first_row + i, link, links, weights_);
      for (int column = 0; column < product_.columns; column += kStripVectors * kLanes) {
        weights_.fill(product_, link, links, column);
        const auto add =
            product_.columns - column > 2 * kLanes ? &Work::add_piece<4> : &Work::add_piece<2>;
        (this->*add)(first_row, rows, column, link, links);
      }
    }
  }

 private:
  // A second midpoint within a few pieces makes the next ones expect more.
  static constexpr int kRecentPieces = 4;
  static constexpr int kWaryPieces = 64;

  template <int kVectors>
  ISONNX_INLINE void add_links(Floats* sums, const WideRow& row, int links) {
    if (!row.range.suits(weights_.range)) {
      return opaque(add_exactly<kVectors>)(sums, row, weights_, links);
    }
    wariness_ = greater(wariness_ - 1, 0);
    if (wariness_ <= kRecentPieces) {
      if (opaque(try_to_add<kVectors, false>)(sums, row)) return;
      wariness_ = kRecentPieces + (wariness_ > 0 ? kWaryPieces : 0);
    }
    opaque(try_to_add<kVectors, true>)(sums, row);
  }

  template <int kVectors>
  void add_piece(int first_row, int rows, int column, int link, int links) {
    const int columns = product_.columns - column;
    const int vectors = lesser(kVectors, (columns + kLanes - 1) / kLanes);
    const bool finishes = product_.finishes && link + links == depth_;
    float* c = product_.c + first_row * product_.c_row_stride + column;
    for (int i = 0; i < rows; ++i, c += product_.c_row_stride) {
      Floats sums[kVectors] = {};
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const int at = v < vectors ? v * kLanes : 0;
        if (product_.resumes || link > 0) sums[v] = load_up_to(c + at, columns - at);
      }
      if (links > 0) add_links<kVectors>(sums, rows_[i], links);
      for (int v = 0; v < vectors; ++v) {
        const int lanes = columns - v * kLanes;
        if (finishes) {
          sums[v] += last_addend(product_.bias, column + v * kLanes, lanes);
          apply_bounds<1>(product_.bounds, sums + v);
        }
        store_up_to(c + v * kLanes, sums[v], lanes);
      }
    }
  }

  const Product& product_;
  int depth_;
  int wariness_ = 0;
  WideWeights weights_;
  WideRow rows_[kRows];
};

}  // namespace

void multiply_in_float64(const Product& product) {
  if (has_short_products(product)) return multiply<false>(product);
  Work work(product);
  const int parts = (product.rows + kRows - 1) / kRows;
  for (int part = 0; part < parts; ++part) {
    const int first = product.rows * part / parts;
    work.multiply_rows(first, product.rows * (part + 1) / parts - first);
  }
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx

#endif
