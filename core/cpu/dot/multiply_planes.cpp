#include "cpu/dot/loops.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

template <bool kFused, int kRows, int kVectors>
[[gnu::noinline]] void multiply_rows(const PlanarProduct& product, int row) {
  const PlanarProduct::Link* const end = product.links + product.link_count;
  const float* const weights = product.weights + row;
  for (int pixel = 0; pixel < product.pixels; pixel += kVectors * kLanes) {
    Floats sums[kRows][kVectors];
    ISONNX_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = 0.0f;
    const float* const input = product.input + pixel;
#pragma GCC unroll 1
    for (const PlanarProduct::Link* link = product.links; link != end; ++link) {
      const float* x = opaque(input + link->input);
      const float* w = opaque(weights + link->weights);
      Floats factors[kRows];
      ISONNX_UNROLL
      for (int i = 0; i < kRows; ++i) factors[i] = w[i];
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        if (kHasShortBlocks && v == 4 && x == nullptr) [[unlikely]]
          return;
        const Floats value = simd::load(x + v * kLanes);
        ISONNX_UNROLL
        for (int i = 0; i < kRows; ++i)
          sums[i][v] = add_product<kFused>(sums[i][v], value, factors[i]);
      }
    }
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const Floats addend = product.bias == nullptr ? 0.0f : product.bias[row + i] + 0.0f;
      float* c = product.c + (row + i) * product.c_row_stride + pixel;
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v) simd::store(c + v * kLanes, sums[i][v] + addend);
    }
  }
}

}  // namespace

template <bool kFused>
void multiply_planes(const PlanarProduct& product) {
  constexpr int kVectorsOfThree = kHasShortBlocks ? 2 : 3;
  int row = 0;
  for (; row + 4 <= product.rows; row += 4) opaque(multiply_rows<kFused, 4, 2>)(product, row);
  if (product.rows - row == 3) opaque(multiply_rows<kFused, 3, kVectorsOfThree>)(product, row);
  if (product.rows - row == 2) opaque(multiply_rows<kFused, 2, 4>)(product, row);
  if (product.rows - row == 1) opaque(multiply_rows<kFused, 1, 8>)(product, row);
}

template void multiply_planes<false>(const PlanarProduct& product);
template void multiply_planes<true>(const PlanarProduct& product);

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
