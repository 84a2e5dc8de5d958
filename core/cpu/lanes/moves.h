// Copies of four-byte elements. They travel as floats, which loads and stores leave as they are.
#pragma once

#include "cpu/lanes/lane_kernels.h"
#include "cpu/lanes/rows.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace lanes {

// For elements of any type.
template <class T>
void copy_one_by_one(const StridedCopy& copy) {
  const auto [source, source_row, source_column, target, target_row, target_column, rows, columns] =
      copy;
  // The longer side goes inside, in runs short enough for both matrices' lines to stay in cache.
  constexpr size_t kRun = 128;
  const bool rows_inside = columns < 8 && rows > columns;
  const auto inner = static_cast<ptrdiff_t>(rows_inside ? rows : columns);
  const auto outer = static_cast<ptrdiff_t>(rows_inside ? columns : rows);
  const ptrdiff_t source_step = rows_inside ? source_row : source_column;
  const ptrdiff_t target_step = rows_inside ? target_row : target_column;
  for (ptrdiff_t first = 0; first < inner; first += kRun) {
    const ptrdiff_t count = smaller<ptrdiff_t>(kRun, inner - first);
    for (ptrdiff_t i = 0; i < outer; ++i) {
      const T* from = static_cast<const T*>(source) + first * source_step +
                      i * (rows_inside ? source_column : source_row);
      T* to = static_cast<T*>(target) + first * target_step +
              i * (rows_inside ? target_column : target_row);
      _Pragma("GCC unroll 4") for (ptrdiff_t j = 0; j < count; ++j) {
        to[j * target_step] = from[j * source_step];
      }
    }
  }
}

// Calls body(position) so that vectors cover a row of at least one vector. The last may overlap.
template <class Body>
ISONNX_INLINE void cover_row(size_t length, const Body& body) {
  const size_t last = length - simd::kLanes;
  ISONNX_KEEP_ROLLED
  for (size_t i = 0; i < last; i += simd::kLanes) body(i);
  body(last);
}

ISONNX_INLINE void copy_row(const float* source, float* target, size_t length) {
  // From here on, the system's copy repays its call.
  constexpr size_t kLongRow = 512;
  if (length >= kLongRow) {
    __builtin_memcpy(target, source, length * sizeof(float));
  } else if (length >= simd::kLanes) {
    cover_row(length, [&](size_t i) ISONNX_INLINE_LAMBDA { store(target + i, load(source + i)); });
  } else {
    const Part part{static_cast<int>(length)};
    part.store(target, part.load(source));
  }
}

// Narrower elements are widened on the way.
template <class T>
ISONNX_INLINE void transpose_square(const T* source, ptrdiff_t source_stride, T* target,
                                    ptrdiff_t target_stride) {
  simd::Floats square[simd::kLanes];
  ISONNX_UNROLL
  for (int i = 0; i < simd::kLanes; ++i)
    square[i] = simd::from_bits(simd::load_ints(source + i * source_stride));
  simd::transpose(square);
  ISONNX_UNROLL
  for (int i = 0; i < simd::kLanes; ++i)
    simd::store_ints(target + i * target_stride, simd::to_bits(square[i]));
}

// The source's columns and the target's rows are dense, and both are at least a vector long.
template <class T>
void transpose_squares(const StridedCopy& copy) {
  constexpr ptrdiff_t kSide = simd::kLanes;
  constexpr ptrdiff_t kLine = 64 / sizeof(T);  // Rows that share the source's cache lines.
  constexpr ptrdiff_t kStrip = 256;            // Columns whose pages stay in the translation cache.
  const auto rows = static_cast<ptrdiff_t>(copy.rows);
  const auto columns = static_cast<ptrdiff_t>(copy.columns);
  const auto* source = static_cast<const T*>(copy.source);
  auto* target = static_cast<T*>(copy.target);
  const ptrdiff_t source_stride = copy.source_column_stride;
  const ptrdiff_t target_stride = copy.target_row_stride;
  for (ptrdiff_t strip = 0; strip < columns; strip += kStrip) {
    for (ptrdiff_t line = 0; line < rows; line += kLine) {
      for (ptrdiff_t j = strip; j < smaller(strip + kStrip, columns); j += kSide) {
        const ptrdiff_t column = smaller(j, columns - kSide);
        ISONNX_KEEP_ROLLED
        for (ptrdiff_t i = line; i < smaller(line + kLine, rows); i += kSide) {
          const ptrdiff_t row = smaller(i, rows - kSide);
          transpose_square(source + column * source_stride + row, source_stride,
                           target + row * target_stride + column, target_stride);
        }
      }
    }
  }
}

// Transposes to or from adjacent rows that are shorter than a vector, such as the pixels of an
// image with three channels. Whole vectors stand for those rows, each overlapping the next.
// Returns how many of them it has done, which stops short of the matrix's end.
template <bool kToShortRows>
size_t transpose_short_rows(const float* source, float* target, size_t count, int width,
                            ptrdiff_t long_stride) {
  size_t done = 0;
  for (; done + 2 * simd::kLanes <= count; done += simd::kLanes) {
    simd::Floats square[simd::kLanes];
    ISONNX_UNROLL
    for (int i = 0; i < simd::kLanes; ++i) {
      square[i] = kToShortRows ? load(source + smaller(i, width - 1) * long_stride + done)
                               : load(source + (done + i) * width);
    }
    simd::transpose(square);
    ISONNX_UNROLL
    for (int i = 0; i < simd::kLanes; ++i) {
      if (kToShortRows) store(target + (done + i) * width, square[i]);
      if (!kToShortRows && i < width) store(target + i * long_stride + done, square[i]);
    }
  }
  return done;
}

// Does what it can of a transposition with one short side, and leaves the rest in `copy`.
inline void start_narrow_transposition(StridedCopy& copy) {
  const auto is_short_and_dense = [](size_t width, ptrdiff_t stride) {
    return width < simd::kLanes && 3 * width > simd::kLanes &&
           stride == static_cast<ptrdiff_t>(width);
  };
  const auto* source = static_cast<const float*>(copy.source);
  auto* target = static_cast<float*>(copy.target);
  size_t rows = 0;
  size_t columns = 0;
  if (is_short_and_dense(copy.columns, copy.target_row_stride)) {
    rows = transpose_short_rows<true>(source, target, copy.rows, static_cast<int>(copy.columns),
                                      copy.source_column_stride);
  } else if (is_short_and_dense(copy.rows, copy.source_column_stride)) {
    columns = transpose_short_rows<false>(source, target, copy.columns, static_cast<int>(copy.rows),
                                          copy.target_row_stride);
  }
  copy.source = source + rows + columns * copy.rows;
  copy.target = target + rows * copy.columns + columns;
  copy.rows -= rows;
  copy.columns -= columns;
}

inline void copy_words(const StridedCopy& copy) {
  const size_t columns = copy.columns;
  const bool has_vector_rows = copy.target_column_stride == 1 && columns >= simd::kLanes;
  const auto for_rows = [&](const auto& body) ISONNX_INLINE_LAMBDA {
    const auto* source = static_cast<const float*>(copy.source);
    auto* target = static_cast<float*>(copy.target);
    for (ptrdiff_t row = 0; row < static_cast<ptrdiff_t>(copy.rows); ++row) {
      body(source + row * copy.source_row_stride, target + row * copy.target_row_stride);
    }
  };
  if (copy.target_column_stride == 1 && copy.source_column_stride == 1 && columns >= 4) {
    for_rows([&](const float* source, float* target) { copy_row(source, target, columns); });
  } else if (has_vector_rows && copy.source_column_stride == 0) {
    for_rows([&](const float* source, float* target) {
      // Integer lanes, as a float's broadcast might quieten a NaN.
      const auto value = simd::from_bits(simd::Ints(simd::to_bits(*source)));
      cover_row(columns, [&](size_t i) ISONNX_INLINE_LAMBDA { store(target + i, value); });
    });
  } else if (has_vector_rows && copy.source_row_stride == 1 && copy.rows >= simd::kLanes) {
    transpose_squares<uint32_t>(copy);
  } else {
    StridedCopy rest = copy;
    if (copy.source_row_stride == 1 && copy.target_column_stride == 1)
      start_narrow_transposition(rest);
    copy_one_by_one<float>(rest);
  }
}

inline void copy_bytes(const StridedCopy& copy) {
  const bool transposes = copy.source_row_stride == 1 && copy.target_column_stride == 1 &&
                          smaller(copy.rows, copy.columns) >= simd::kLanes;
  return transposes ? transpose_squares<uint8_t>(copy) : copy_one_by_one<uint8_t>(copy);
}

inline void gather_words(const void* source, const size_t* rows, size_t count, size_t width,
                         void* target) {
  const auto* from = static_cast<const float*>(source);
  auto* to = static_cast<float*>(target);
  if (width == 1) {
    for (size_t i = 0; i < count; ++i) to[i] = from[rows[i]];
  } else {
    for (size_t i = 0; i < count; ++i) copy_row(from + rows[i] * width, to + i * width, width);
  }
}

}  // namespace lanes
}  // namespace ISONNX_ISA
}  // namespace isonnx
