#include "cpu/dot/loops.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

// Each function fills one vector of columns, of which `lanes` exist.

void copy_rows(const MatrixCopy& copy, const float* source, float* target, int lanes) {
  for (int row = 0; row < copy.rows; ++row) {
    simd::store(target + row * copy.target_row_stride,
                load_up_to(source + row * copy.source_row_stride, lanes));
  }
}

// Returns how many rows are done.
int transpose_squares(const MatrixCopy& copy, const float* source, float* target, int lanes) {
  const ptrdiff_t source_stride = copy.source_column_stride;
  const ptrdiff_t target_stride = copy.target_row_stride;
  int row = 0;
  for (; row + kLanes <= copy.rows; row += kLanes) {
    Floats square[kLanes];
    ISONNX_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      square[i] = i < lanes ? simd::load(source + i * source_stride + row) : Floats(0.0f);
    }
    simd::transpose(square);
    ISONNX_UNROLL
    for (int i = 0; i < kLanes; ++i) simd::store(target + (row + i) * target_stride, square[i]);
  }
  return row;
}

void copy_elements(const MatrixCopy& copy, const float* source, float* target, int lanes, int row) {
  for (; row < copy.rows; ++row) {
    float* to = target + row * copy.target_row_stride;
    simd::store(to, 0.0f);
#pragma GCC unroll 1
    for (int i = 0; i < lanes; ++i) {
      to[i] = source[row * copy.source_row_stride + i * copy.source_column_stride];
    }
  }
}

}  // namespace

void copy_matrix(const MatrixCopy& copy) {
  for (int column = 0; column < copy.columns; column += kLanes) {
    const float* source = copy.source + column * copy.source_column_stride;
    float* target = copy.target + column;
    const int lanes = lesser(kLanes, copy.columns - column);
    if (copy.source_column_stride == 1) {
      copy_rows(copy, source, target, lanes);
    } else {
      const int done =
          copy.source_row_stride == 1 ? transpose_squares(copy, source, target, lanes) : 0;
      copy_elements(copy, source, target, lanes, done);
    }
  }
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
