#include <algorithm>

#include "base/memory.h"
#include "cpu/matrix_parts.h"
#include "cpu/wide_gemm.h"

namespace isonnx {

void multiply_doubles(const GemmProblem& problem, const LaneKernels& lanes, const DotKernels& dot,
                      Threads& threads) {
  constexpr int64_t kRows = 64;
  const int64_t width = dot.panel_width / 2;
  const int64_t strips = divide_up(problem.columns, width);
  const int64_t blocks = divide_up(problem.rows, kRows);
  const size_t bytes = checked_byte_size(ElementType::kFloat64, {problem.depth, width});
  const Matrices& a = problem.a;
  const Matrices& b = problem.b;
  const auto multiply = [&](int64_t index, double* spare) {
    const int64_t batch = index / strips / blocks;
    const int64_t row = index / strips % blocks * kRows;
    const int64_t column = index % strips * width;
    const auto* bias = static_cast<const double*>(problem.bias);
    DoubleProduct product{static_cast<int>(std::min(kRows, problem.rows - row)),
                          static_cast<int>(std::min(width, problem.columns - column)),
                          static_cast<ptrdiff_t>(problem.depth),
                          a.at<double>(problem.batch, batch) + row * a.row_stride,
                          static_cast<ptrdiff_t>(a.row_stride),
                          static_cast<ptrdiff_t>(a.column_stride),
                          b.at<double>(problem.batch, batch) + column * b.column_stride,
                          static_cast<ptrdiff_t>(b.row_stride),
                          bias == nullptr ? nullptr : bias + column,
                          static_cast<double*>(problem.output) +
                              (batch * problem.rows + row) * problem.columns + column,
                          static_cast<ptrdiff_t>(problem.columns)};
    if (product.columns < width) std::fill_n(spare, problem.depth * width, 0.0);
    if (product.columns < width || b.column_stride != 1 || product.rows > 8) {
      copy_matrix(lanes, sizeof(double),
                  {product.b, product.b_row_stride, static_cast<ptrdiff_t>(b.column_stride), spare,
                   static_cast<ptrdiff_t>(width), 1, static_cast<size_t>(problem.depth),
                   static_cast<size_t>(product.columns)});
      product.b = spare;
      product.b_row_stride = static_cast<ptrdiff_t>(width);
    }
    dot.multiply_doubles(product);
  };
  const auto links = static_cast<double>((std::min(kRows, problem.rows) + 4) * (problem.depth + 1));
  threads.for_ranges(element_count(problem.batch) * blocks * strips, 0.4 * links,
                     [&](int64_t begin, int64_t end, int worker) {
                       auto* spare = static_cast<double*>(threads.scratch(worker, bytes));
                       for (int64_t index = begin; index < end; ++index) multiply(index, spare);
                     });
}

}  // namespace isonnx
