#include "cpu/matrix_parts.h"

#include <algorithm>
#include <cstring>

#include "cpu/lanes/moves.h"

namespace isonnx {
namespace {

// Parts are whole multiples of these, which keeps vectors full and cache lines unshared.
constexpr int64_t kRowGrain = 16;
constexpr int64_t kColumnGrain = 256;

struct SixteenBytes {
  uint64_t halves[2];
};

}  // namespace

void for_matrix_parts(Threads& threads, const Shape& shape, double element_cost,
                      FunctionRef<void(const MatrixPart& part)> task) {
  const size_t row_axis = shape.size() - 2;
  const int64_t rows = shape[row_axis];
  const int64_t columns = shape.back();
  int64_t matrices = 1;
  for (size_t axis = 0; axis < row_axis; ++axis) matrices *= shape[axis];

  const bool by_rows = rows >= 4 * kRowGrain || columns < 2 * kColumnGrain;
  const int64_t extent = by_rows ? rows : columns;
  const int64_t grain = by_rows ? kRowGrain : kColumnGrain;
  const int64_t grains = by_rows ? divide_up(rows, kRowGrain) : divide_up(columns, kColumnGrain);
  const double grain_cost =
      element_cost * static_cast<double>(rows * columns) / static_cast<double>(grains);

  threads.for_ranges(matrices * grains, grain_cost, [&](int64_t begin, int64_t end, int) {
    MatrixPart part{rows, columns, Shape(shape.size(), 0)};
    int64_t first = begin;
    if (begin >= grains) {
      first = begin % grains;
      int64_t matrix = begin / grains;
      for (size_t axis = row_axis; axis-- > 0; matrix /= shape[axis]) {
        part.corner[axis] = matrix % shape[axis];
      }
    }
    for (int64_t left = end - begin; left > 0; first = 0) {
      const int64_t count = std::min(left, grains - first);
      part.corner[by_rows ? row_axis : row_axis + 1] = first * grain;
      (by_rows ? part.rows : part.columns) = std::min(count * grain, extent - first * grain);
      task(part);
      left -= count;
      for (size_t axis = row_axis; axis-- > 0 && ++part.corner[axis] == shape[axis];) {
        part.corner[axis] = 0;
      }
    }
  });
}

void copy_matrix(const LaneKernels& lane_kernels, size_t element_bytes, const StridedCopy& copy) {
  if (element_bytes == 4) return lane_kernels.copy_words(copy);
  const bool fills = element_bytes == 1 && copy.source_column_stride == 0;
  if ((copy.source_column_stride == 1 || fills) && copy.target_column_stride == 1 &&
      copy.columns >= 8) {
    const auto size = static_cast<ptrdiff_t>(element_bytes);
    for (ptrdiff_t row = 0; row < static_cast<ptrdiff_t>(copy.rows); ++row) {
      const auto* from =
          static_cast<const uint8_t*>(copy.source) + row * copy.source_row_stride * size;
      auto* to = static_cast<uint8_t*>(copy.target) + row * copy.target_row_stride * size;
      if (fills) {
        std::memset(to, *from, copy.columns);
      } else {
        std::memcpy(to, from, copy.columns * element_bytes);
      }
    }
    return;
  }
  switch (element_bytes) {
    case 1: return lane_kernels.copy_bytes(copy);
    case 2: return lanes::copy_one_by_one<uint16_t>(copy);
    case 8: return lanes::copy_one_by_one<uint64_t>(copy);
    default: return lanes::copy_one_by_one<SixteenBytes>(copy);
  }
}

}  // namespace isonnx
