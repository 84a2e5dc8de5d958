// Exact fused chains without an FMA instruction.
//
// The product of two floats is exact in float64. The float64 sum is then rounded to 24 bits by
// adding half a unit to its bits and clearing the low 29. That is the FMA's result, unless
// - the float64 sum lay on the midpoint of two floats. Such a run of links is done again.
// - the sum is out of float32's normal range. With every product that is not 0 between 2^-102 and
//   2^102, each sum is a multiple of 2^-149, and so exact where it is subnormal, and no link is
//   large enough to carry a finite sum to infinity. Other tiles take simd::fma throughout.
#include "cpu/dot/loops.h"

#ifdef ISONNX_ISA_WASM128

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

constexpr int kRows = 3;
constexpr int kRun = 64;  // Links between two looks for midpoints.
constexpr int kMaxLinks = 256;
constexpr int kMaxColumns = 256;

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

// Some links of a tile's rows, each as float64 in both lanes.
struct WideRows {
  void fill(const Product& product, int row, int first_link, int links) {
    range = {};
    const int last = product.rows - row - 1;
    const float* const* table = product.a + row;
    int k = first_link;
    for (int link = 0; link < links; ++link, ++k) {
      for (; k >= product.segment_length; k -= product.segment_length) table += product.rows;
      ISONNX_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const float x = table[lesser(i, last)][k];
        range.include(x);
        values[link][i] = wasm_f64x2_splat(x);
      }
    }
  }

  v128_t values[kMaxLinks][kRows];
  MagnitudeRange range;
};

void add_exactly(Floats* sums, const v128_t* a, const float* b, ptrdiff_t stride, int count) {
  for (; count > 0; --count, b += stride) {
    for (int i = 0; i < kRows; ++i, ++a) {
      const Floats x = static_cast<float>(wasm_f64x2_extract_lane(*a, 0));
      sums[i] = simd::fma(x, simd::load(b), sums[i]);
    }
  }
}

// Leaves the sums alone if it meets a midpoint.
bool try_to_add(Floats* sums, const v128_t* a, const float* b, ptrdiff_t stride, int count) {
  // Volatile, or the engine would build these anew at each use.
  static const volatile int64_t kHalf = int64_t{1} << 28;
  const v128_t half = wasm_i64x2_splat(kHalf);
  const v128_t kept = wasm_i64x2_splat(-2 * kHalf);
  v128_t wide[kRows][2];
  ISONNX_UNROLL
  for (int i = 0; i < kRows; ++i) {
    const v128_t sum = simd::raw(sums[i]);
    wide[i][0] = wasm_f64x2_promote_low_f32x4(sum);
    wide[i][1] = wasm_f64x2_promote_low_f32x4(wasm_i64x2_shuffle(sum, sum, 1, 1));
  }
  v128_t least_rest = wasm_i32x4_splat(-1);
#pragma GCC unroll 1
  for (; count > 0; --count, a = opaque(a + kRows), b = opaque(b + stride)) {
    const v128_t weights[2] = {wasm_f64x2_promote_low_f32x4(wasm_v128_load64_zero(b)),
                               wasm_f64x2_promote_low_f32x4(wasm_v128_load64_zero(b + 2))};
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i) {
      v128_t raised[2];
      ISONNX_UNROLL
      for (int v = 0; v < 2; ++v) {
        const v128_t sum = wasm_f64x2_add(wasm_f64x2_mul(a[i], weights[v]), wide[i][v]);
        raised[v] = wasm_i64x2_add(sum, half);
        wide[i][v] = wasm_v128_and(raised[v], kept);
      }
      const v128_t low_words = wasm_i32x4_shuffle(raised[0], raised[1], 0, 2, 4, 6);
      least_rest = wasm_u32x4_min(least_rest, wasm_i32x4_shl(low_words, 3));
    }
  }
  if (!wasm_i32x4_all_true(least_rest)) return false;
  ISONNX_UNROLL
  for (int i = 0; i < kRows; ++i) {
    sums[i] = simd::as_floats(wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero(wide[i][0]),
                                                 wasm_f32x4_demote_f64x2_zero(wide[i][1]), 0, 2));
  }
  return true;
}

// At most kMaxLinks links of kMaxColumns columns.
class Part {
 public:
  Part(const Product& product, int first_link, int links, int first_column, bool finishes)
      : product_(product),
        first_link_(first_link),
        links_(links),
        first_column_(first_column),
        end_column_(lesser(first_column + kMaxColumns, product.columns)),
        finishes_(finishes) {}

  void multiply() {
    for (int column = first_column_; column < end_column_; column += kLanes) {
      const float* b = weights_of(column);
      MagnitudeRange range;
      for (int k = 0; k < links_; ++k) range.include(simd::load(b + k * product_.b_row_stride));
      ranges_[(column - first_column_) / kLanes] = range;
    }
    for (int row = 0; row < product_.rows; row += kRows) {
      rows_.fill(product_, row, first_link_, links_);
      for (int column = first_column_; column < end_column_; column += kLanes)
        run_tile(row, column);
    }
  }

 private:
  const float* weights_of(int column) const {
    return product_.b + column / kPanelWidth * product_.b_panel_stride + column % kPanelWidth +
           first_link_ * product_.b_row_stride;
  }

  void run_tile(int row, int column) const {
    const int rows = lesser(kRows, product_.rows - row);
    const int lanes = product_.columns - column;
    const ptrdiff_t stride = product_.b_row_stride;
    float* c = product_.c + row * product_.c_row_stride + column;
    Floats sums[kRows] = {};
    for (int i = 0; (product_.resumes || first_link_ > 0) && i < rows; ++i) {
      sums[i] = load_up_to(c + i * product_.c_row_stride, lanes);
    }
    const bool in_range = rows_.range.suits(ranges_[(column - first_column_) / kLanes]);
    const float* b = weights_of(column);
    for (int k = 0; k < links_; k += kRun, b += kRun * stride) {
      const int count = lesser(kRun, links_ - k);
      if (in_range && opaque(try_to_add)(sums, rows_.values[k], b, stride, count)) continue;
      add_exactly(sums, rows_.values[k], b, stride, count);
    }
    const Floats addend = finishes_ ? last_addend(product_.bias, column, lanes) : Floats(-0.0f);
    for (Floats& sum : sums) sum += addend;
    if (finishes_) apply_bounds<kRows>(product_.bounds, sums);
    for (int i = 0; i < rows; ++i) {
      store_up_to(c + i * product_.c_row_stride, sums[i], lanes);
    }
  }

  const Product& product_;
  int first_link_;
  int links_;
  int first_column_;
  int end_column_;
  bool finishes_;
  MagnitudeRange ranges_[kMaxColumns / kLanes];
  WideRows rows_;
};

}  // namespace

void multiply_in_float64(const Product& product) {
  const int depth = product.segments * product.segment_length;
  for (int column = 0; column < product.columns; column += kMaxColumns) {
    for (int link = 0; link == 0 || link < depth; link += kMaxLinks) {
      const int links = lesser(kMaxLinks, depth - link);
      Part(product, link, links, column, product.finishes && link + links == depth).multiply();
    }
  }
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx

#endif
