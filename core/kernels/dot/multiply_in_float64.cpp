// Exact fused chains without an FMA instruction.
//
// The product of two floats is exact in float64. The float64 sum is then rounded to 24 bits by
// adding half a unit to its bits and clearing the low 29. That is the FMA's result, unless
// - the float64 sum lay on the midpoint of two floats. Such a run of links is done again.
// - the sum is out of float32's normal range. With every product that is not 0 between 2^-102 and
//   2^102, each sum is a multiple of 2^-149, and so exact where it is subnormal, and no link is
//   large enough to carry a finite sum to infinity. Other blocks take simd::fma throughout.
#include "kernels/dot/loops.h"

#ifdef ISONNX_ISA_WASM128

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

constexpr int kRows = 3;
constexpr int kRun = 16;  // Links between two looks for midpoints.

// The least magnitude above 0 and the greatest, kept as bits, which order as the numbers do.
class MagnitudeRange {
 public:
  void include(Floats x) {
    const v128_t bits = simd::raw(simd::abs(x));
    // Subtracting 1 sends 0 to the top.
    least_ = wasm_u32x4_min(least_, wasm_i32x4_sub(bits, wasm_i32x4_splat(1)));
    greatest_ = wasm_u32x4_max(greatest_, bits);
  }

  double least() const {
    return simd::fold_by_halves(simd::as_floats(least_),
                                [](Floats a, Floats b) { return simd::at_most(a, b); });
  }
  double greatest() const {
    return simd::fold_by_halves(simd::as_floats(greatest_),
                                [](Floats a, Floats b) { return simd::maximum(a, b); });
  }

 private:
  v128_t least_ = wasm_f32x4_splat(1);
  v128_t greatest_ = wasm_f32x4_splat(1);
};

struct Chains {
  Floats sums[kRows];

  void add_exactly(const float* const* a, const float* b, ptrdiff_t stride, int count) {
    for (int k = 0; k < count; ++k) {
      const Floats weights = simd::load(b + k * stride);
      for (int i = 0; i < kRows; ++i) sums[i] = simd::fma(Floats(a[i][k]), weights, sums[i]);
    }
  }

  // Leaves the sums alone if it meets a midpoint.
  ISONNX_INLINE bool try_add(const float* const* rows, const float* b, ptrdiff_t stride,
                             int count) {
    // Volatile, or the engine would build these anew at each use.
    static const volatile int64_t kHalf = int64_t{1} << 28;
    const v128_t half = wasm_i64x2_splat(kHalf);
    const v128_t kept = wasm_i64x2_splat(-2 * kHalf);
    const float* a[kRows];
    v128_t wide[kRows][2];
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const v128_t sum = simd::raw(sums[i]);
      a[i] = rows[i];
      wide[i][0] = wasm_f64x2_promote_low_f32x4(sum);
      wide[i][1] = wasm_f64x2_promote_low_f32x4(wasm_i64x2_shuffle(sum, sum, 1, 1));
    }
    v128_t midpoints = wasm_i64x2_splat(0);
#pragma GCC unroll 1
    for (; count > 0; --count, b = opaque(b + stride)) {
      const v128_t weights[2] = {wasm_f64x2_promote_low_f32x4(wasm_v128_load64_zero(b)),
                                 wasm_f64x2_promote_low_f32x4(wasm_v128_load64_zero(b + 2))};
      ISONNX_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const v128_t x = wasm_f64x2_promote_low_f32x4(wasm_v128_load32_splat(a[i]++));
        ISONNX_UNROLL
        for (int v = 0; v < 2; ++v) {
          const v128_t sum = wasm_f64x2_add(wasm_f64x2_mul(x, weights[v]), wide[i][v]);
          const v128_t raised = wasm_i64x2_add(sum, half);
          wide[i][v] = wasm_v128_and(raised, kept);
          midpoints = wasm_v128_or(midpoints, wasm_i32x4_eq(raised, wide[i][v]));
        }
      }
    }
    // The high words are always equal.
    if (wasm_v128_any_true(wasm_i64x2_shl(midpoints, 32))) return false;
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i) {
      sums[i] = simd::as_floats(wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero(wide[i][0]),
                                                   wasm_f32x4_demote_f64x2_zero(wide[i][1]), 0, 2));
    }
    return true;
  }
};

[[gnu::noinline]] void add_run(Chains& chains, const float* const* a, const float* b,
                               ptrdiff_t stride, int count, bool in_range) {
  if (!in_range || !chains.try_add(a, b, stride, count)) chains.add_exactly(a, b, stride, count);
}

void multiply_tile(const Product& product, int row, int column, const float* b, bool in_range) {
  const int rows = lesser(kRows, product.rows - row);
  const int lanes = product.columns - column;
  float* c = product.c + row * product.c_row_stride + column;
  Chains chains{};
  for (int i = 0; product.resumes && i < rows; ++i) {
    chains.sums[i] = load_up_to(c + i * product.c_row_stride, lanes);
  }
  for (int segment = 0; segment < product.segments; ++segment) {
    const float* const* table = product.a + segment * product.rows + row;
    for (int k = 0; k < product.segment_length; k += kRun) {
      const int count = lesser(kRun, product.segment_length - k);
      const float* a[kRows];
      for (int i = 0; i < kRows; ++i) a[i] = table[lesser(i, rows - 1)] + k;
      add_run(chains, a, b, product.b_row_stride, count, in_range);
      b += count * product.b_row_stride;
    }
  }
  const Floats addend = product.finishes ? last_addend(product.bias, column, lanes) : Floats(-0.0f);
  for (int i = 0; i < rows; ++i) {
    store_up_to(c + i * product.c_row_stride, chains.sums[i] + addend, lanes);
  }
}

}  // namespace

void multiply_in_float64(const Product& product) {
  MagnitudeRange of_a;
  for (int piece = 0; piece < product.segments * product.rows; ++piece) {
    for (int k = 0; k < product.segment_length; k += kLanes) {
      of_a.include(load_up_to(product.a[piece] + k, product.segment_length - k));
    }
  }
  for (int column = 0; column < product.columns; column += kLanes) {
    const float* b =
        product.b + column / kPanelWidth * product.b_panel_stride + column % kPanelWidth;
    MagnitudeRange of_b;
    for (int k = 0; k < product.segments * product.segment_length; ++k) {
      of_b.include(simd::load(b + k * product.b_row_stride));
    }
    const bool in_range =
        of_a.least() * of_b.least() >= 0x1p-101 && of_a.greatest() * of_b.greatest() <= 0x1p102;
    for (int row = 0; row < product.rows; row += kRows) {
      multiply_tile(product, row, column, b, in_range);
    }
  }
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx

#endif
