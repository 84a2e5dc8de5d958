// A few rows times a matrix that is read once, where it lies, as attention's keys and values are.
#include "cpu/dot/reader.h"
#include "cpu/dot/thin_tile.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

// Asks for bytes that will soon be read. WebAssembly can only read them now.
template <int kBytes>
ISONNX_INLINE void fetch(const void* first) {
  ISONNX_UNROLL
  for (int i = 0; i < kBytes; i += 64) {
#ifdef __wasm__
    [[maybe_unused]] const char byte = static_cast<const volatile char*>(first)[i];
#else
    __builtin_prefetch(static_cast<const char*>(first) + i, 0, 2);
#endif
  }
}

// Two groups of columns, whose chains overlap in time. Lane i of group g is column
// first + g + i * stretch.
template <bool kFused, int kRows, class Source>
[[gnu::noinline]] void multiply_columns(const ThinProduct& product, int row, int first, int count,
                                        int stretch) {
  constexpr int kGroups = 2;
  const Source reader(product.reading);
  const auto [a, b, c] = product.matrices[0];
  const ptrdiff_t stride = stretch * product.b_stride;
  for (int column = first; column < first + count; column += kGroups) {
    const int second = lesser(column + 1, first + count - 1);
    const auto* const start = static_cast<const Source::Element*>(b);
    const typename Source::Element* lines[] = {start + column * product.b_stride,
                                               start + second * product.b_stride};
    const float* rows[kRows];
    Floats sums[kRows][kGroups];
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i) {
      rows[i] = a + (row + i) * product.a_row_stride;
      sums[i][0] = sums[i][1] = 0.0f;
    }
#pragma GCC unroll 1
    for (ptrdiff_t k = 0, depth = product.depth; k < depth; k = opaque(k + 4)) {
#ifndef __wasm__
      // The next two columns, of one lane at a time.
      const auto step = static_cast<size_t>(k) / 4;
      constexpr size_t kPart = 4 * kGroups * kLanes;
      fetch<kPart * sizeof(*start)>(lines[1] + product.b_stride + step % kLanes * stride +
                                    step / kLanes * kPart);
#endif
      ISONNX_UNROLL
      for (int g = 0; g < kGroups; ++g) {
        Floats weights[4];
        reader.load_across(lines[g] + k, stride, weights);
        ISONNX_UNROLL
        for (int i = 0; i < kRows; ++i) {
          if (kHasShortBlocks && k == -1 - i - g * kRows) [[unlikely]]
            goto done;
          const float* x = opaque(rows[i] + k);
          ISONNX_UNROLL
          for (int link = 0; link < 4; ++link) {
            sums[i][g] = add_product<kFused>(sums[i][g], x[link], weights[link]);
          }
        }
      }
    }
  done:
    float results[kRows * kGroups][kLanes];
    ISONNX_UNROLL
    for (int i = 0; i < kRows * kGroups; ++i)
      simd::store(results[i], sums[i / kGroups][i % kGroups] + 0.0f);
#pragma GCC unroll 1
    for (int i = 0; i < kRows * kGroups; ++i) {
      float* target =
          c + (row + i / kGroups) * product.c_row_stride + (i % kGroups == 0 ? column : second);
      ISONNX_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) target[lane * stretch] = opaque(results[i])[lane];
    }
  }
}

// Each lane walks through a stretch of the columns, and so is a stream of its own.
template <bool kFused, class Source>
void multiply_dense_columns(const ThinProduct& product) {
  constexpr int kMostRows = 4;
  constexpr decltype(&multiply_columns<kFused, 1, Source>) kByRows[] = {
      multiply_columns<kFused, 1, Source>, multiply_columns<kFused, 2, Source>,
      multiply_columns<kFused, 3, Source>, multiply_columns<kFused, 4, Source>};
  const auto cover = [&](int first, int stretch) {
    // More rows meet the same keys again, while those are still in cache.
    const int part = product.rows > kMostRows ? 4 : stretch;
    for (int column = first; column < first + stretch; column += part) {
      for (int row = 0; row < product.rows; row += kMostRows) {
        kByRows[lesser(kMostRows, product.rows - row) - 1](
            product, row, column, lesser(part, first + stretch - column), stretch);
      }
    }
  };
  // A multiple of 4 would put the streams into the same sets of the cache.
  int stretch = product.columns / kLanes;
  if (stretch > 8) stretch -= (stretch + 2) % 4;
  cover(0, stretch);
  const int rest = (product.columns + kLanes - 1) / kLanes - stretch;
  if (rest > 0) cover(product.columns - rest * kLanes, rest);
}

template <bool kFused, int kLinks, class Source>
ISONNX_INLINE void add_rows_of_b(const ThinProduct& product, const Source& reader, ptrdiff_t k) {
  constexpr int kVectors = kLanes < 16 ? 2 : 1;
  const ptrdiff_t a_stride = product.a_row_stride;
  const ptrdiff_t b_stride = product.b_stride;
  const ptrdiff_t c_stride = product.c_row_stride;
  const int rows = product.rows;
  const int columns = product.columns;
  constexpr ptrdiff_t kAhead = 512;  // Elements.
  const bool fetches = b_stride == columns && (product.depth - k - kLinks) * columns >= kAhead;
  for (int index = 0; index < product.count; ++index) {
    const auto [a, b, c] = product.matrices[index];
    const auto* source = static_cast<const Source::Element*>(b) + k * b_stride;
#pragma GCC unroll 1
    for (int column = 0; column < columns; column += kVectors * kLanes) {
      Floats weights[kLinks][kVectors];
      if (fetches)
        fetch<sizeof(weights) / sizeof(float) * sizeof(*source)>(source + column * kLinks + kAhead);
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
  for (; k + kLinks <= product.depth; k += kLinks)
    add_rows_of_b<kFused, kLinks>(product, reader, k);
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
