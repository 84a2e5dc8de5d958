#include "cpu/dot/reader.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

// Fills one vector of columns, of which `lanes` exist.
template <class Source>
[[gnu::noinline]] void copy_columns(const MatrixCopy& copy, int column, int lanes) {
  const Source reader(copy.reading);
  const ptrdiff_t down = copy.source_row_stride;
  const ptrdiff_t across = copy.source_column_stride;
  const ptrdiff_t stride = copy.target_row_stride;
  const int rows = copy.rows;
  const auto* source = static_cast<const Source::Element*>(copy.source) + column * across;
  float* target = copy.target + column;
  int row = 0;
  if (across == 1 && lanes == kLanes) {
    for (; row < rows; ++row) simd::store(target + row * stride, reader.load(source + row * down));
  }
  for (; across != 1 && down == 1 && row + kLanes <= rows; row += kLanes) {
    Floats square[kLanes];
    ISONNX_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      square[i] = i < lanes ? reader.load(source + i * across + row) : Floats(0.0f);
    }
    simd::transpose(square);
    ISONNX_UNROLL
    for (int i = 0; i < kLanes; ++i) simd::store(target + (row + i) * stride, square[i]);
  }
  for (; row < rows; ++row) {
    simd::store(target + row * stride, reader.gather(source + row * down, across, lanes));
  }
}

}  // namespace

void copy_matrix(const MatrixCopy& copy) {
  with_reader(copy.reading, [&]<class Source>(const Source&) {
    for (int column = 0; column < copy.columns; column += kLanes) {
      copy_columns<Source>(copy, column, lesser(kLanes, copy.columns - column));
    }
  });
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
