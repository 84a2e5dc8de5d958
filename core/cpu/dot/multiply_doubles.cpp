#include "cpu/dot/loops.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

constexpr int kWidth = kPanelWidth / 2;
constexpr int kDoubleLanes = (kLanes + 1) / 2;
constexpr int kVectors = kWidth / kDoubleLanes;
using Doubles [[gnu::vector_size(kDoubleLanes * sizeof(double)), gnu::aligned(sizeof(double))]] =
    double;

// A chain that multiplies and then adds never gives -0, so it needs no + 0.
template <int kRows>
[[gnu::noinline]] void multiply_tile(const DoubleProduct& product, int row) {
  Doubles sums[kRows][kVectors] = {};
  const double* a = product.a + row * product.a_row_stride;
  const double* b = product.b;
#pragma GCC unroll 1
  for (ptrdiff_t k = product.depth; k > 0;
       --k, a += product.a_column_stride, b += product.b_row_stride) {
    ISONNX_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) {
      sums[i / kVectors][i % kVectors] += a[i / kVectors * product.a_row_stride] *
                                          reinterpret_cast<const Doubles*>(b)[i % kVectors];
    }
  }
  double results[kRows][kWidth];
  ISONNX_UNROLL
  for (int i = 0; i < kRows * kVectors; ++i)
    reinterpret_cast<Doubles*>(results)[i] = sums[i / kVectors][i % kVectors];
  for (int i = 0; i < kRows; ++i) {
    double* c = product.c + (row + i) * product.c_row_stride;
#pragma GCC unroll 1
    for (int j = 0; j < product.columns; ++j) {
      c[j] = product.bias == nullptr ? results[i][j] : results[i][j] + product.bias[j];
    }
  }
}

}  // namespace

void multiply_doubles(const DoubleProduct& product) {
  constexpr int kTall = 4;
  int row = 0;
  for (; row + kTall <= product.rows; row += kTall) opaque(multiply_tile<kTall>)(product, row);
  for (; row < product.rows; ++row) opaque(multiply_tile<1>)(product, row);
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
