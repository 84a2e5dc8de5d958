// A few rows times a matrix that is read once, where it lies, as attention's keys and values are.
#include "cpu/dot/reader.h"
#include "cpu/dot/thin_tile.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

static_assert(ThinProduct::kStep % (2 * kLanes) == 0 || kLanes == ThinProduct::kStep);

// Each lane walks through a stretch of the columns, and so is a stream of its own.
template <bool kFused, class Source>
[[gnu::noinline]] void multiply_dense_columns(const ThinProduct& product) {
  constexpr int kLinks = kLanes < 8 ? 8 : kLanes;
  constexpr int kGroups = kLanes < 16 ? 2 : 1;  // Their chains overlap in time.
  constexpr int kStreams = kGroups * kLanes;
  const Source reader(product.reading);
  const auto [a, b, c] = product.matrices[0];
  const ptrdiff_t a_stride = product.a_row_stride;
  const ptrdiff_t depth = product.depth;
  const int rows = product.rows;
  // An odd length keeps the streams in different sets of the cache. The last ones overlap.
  const int stretch = lesser((product.columns + kStreams - 1) / kStreams | 1, product.columns);
  int firsts[kStreams];
  ptrdiff_t offsets[kStreams];
  for (int i = 0; i < kStreams; ++i) {
    firsts[i] = lesser(i * stretch, product.columns - stretch);
    offsets[i] = firsts[i] * product.b_stride;
  }
  for (int column = 0; column < stretch; ++column) {
    float sums[ThinProduct::kMaxRows][kStreams];
    for (int i = 0; i < rows * kGroups; ++i) simd::store(sums[0] + i * kLanes, 0.0f);
    const auto* source = static_cast<const Source::Element*>(b) + column * product.b_stride;
    for (ptrdiff_t k = 0; k < depth; k += kLinks) {
#pragma GCC unroll 1
      for (int first = 0; first < kStreams; first += kLanes) {
        Floats weights[kLinks][1];
        ISONNX_UNROLL
        for (int link = 0; link < kLinks; link += kLanes) {
          Floats square[kLanes];
          ISONNX_UNROLL
          for (int i = 0; i < kLanes; ++i) {
            square[i] = reader.load(opaque(source + k + offsets[first + i]) + link);
          }
          simd::transpose(square);
          ISONNX_UNROLL
          for (int i = 0; i < kLanes; ++i) weights[link + i][0] = square[i];
        }
        add_tile<kFused>(weights, a + k, a_stride, sums[0] + first, kStreams, rows);
      }
    }
    for (int row = 0; row < rows; ++row) {
      float* results = c + row * product.c_row_stride + column;
      ISONNX_UNROLL
      for (int i = 0; i < kStreams; ++i) results[firsts[i]] = sums[row][i] + 0.0f;
    }
  }
}

template <bool kFused, int kLinks, class Source>
ISONNX_INLINE void add_rows_of_b(const ThinProduct& product, const Source& reader, ptrdiff_t k) {
  constexpr int kVectors = kLanes < 16 ? 2 : 1;
  const ptrdiff_t a_stride = product.a_row_stride;
  const ptrdiff_t b_stride = product.b_stride;
  const ptrdiff_t c_stride = product.c_row_stride;
  const int rows = product.rows;
  const int columns = product.columns;
  for (int index = 0; index < product.count; ++index) {
    const auto [a, b, c] = product.matrices[index];
    const auto* source = static_cast<const Source::Element*>(b) + k * b_stride;
#pragma GCC unroll 1
    for (int column = 0; column < columns; column += kVectors * kLanes) {
      Floats weights[kLinks][kVectors];
      ISONNX_UNROLL
      for (int i = 0; i < kLinks; ++i) {
        const auto* line = opaque(source + i * b_stride + column);
        ISONNX_UNROLL
        for (int v = 0; v < kVectors; ++v) weights[i][v] = reader.load(line + v * kLanes);
      }
      add_tile<kFused>(weights, a + k, a_stride, c + column, c_stride, rows);
    }
  }
}

// Each matrix is a stream.
template <bool kFused, class Source>
[[gnu::noinline]] void multiply_dense_rows(const ThinProduct& product) {
  constexpr int kLinks = kLanes < 16 ? 4 : 8;
  const Source reader(product.reading);
  const auto map_chains = [&](const auto& function) {
    for (int i = 0; i < product.count * product.rows; ++i) {
      float* c = product.matrices[i / product.rows].c + i % product.rows * product.c_row_stride;
      for (int column = 0; column < product.columns; column += kLanes) {
        simd::store(c + column, function(c + column));
      }
    }
  };
  map_chains([](const float*) { return Floats(0.0f); });
  ptrdiff_t k = 0;
  for (; k + kLinks <= product.depth; k += kLinks) add_rows_of_b<kFused, kLinks>(product, reader, k);
  for (; k < product.depth; ++k) add_rows_of_b<kFused, 1>(product, reader, k);
  map_chains([](const float* chains) { return simd::load(chains) + 0.0f; });
}

}  // namespace

template <bool kFused>
void multiply_thin(const ThinProduct& product) {
  with_reader(product.reading, [&]<class Source>(const Source&) {
    if (product.has_dense_columns) return opaque(multiply_dense_columns<kFused, Source>)(product);
    opaque(multiply_dense_rows<kFused, Source>)(product);
  });
}

template void multiply_thin<false>(const ThinProduct& product);
#ifndef ISONNX_ISA_WASM128
template void multiply_thin<true>(const ThinProduct& product);
#endif

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
