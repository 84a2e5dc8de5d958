#include <algorithm>

#include "cpu/wide_gemm.h"

namespace isonnx {
namespace {

// A chain that multiplies and then adds never gives -0, so it needs no + 0.
void multiply_row(const GemmProblem& problem, int64_t index) {
  const int64_t batch = index / problem.rows;
  const double* a =
      problem.a.at<double>(problem.batch, batch) + index % problem.rows * problem.a.row_stride;
  const double* b = problem.b.at<double>(problem.batch, batch);
  const auto columns = static_cast<ptrdiff_t>(problem.columns);
  const auto stride = static_cast<ptrdiff_t>(problem.b.column_stride);
  double* sums = static_cast<double*>(problem.output) + index * columns;
  std::fill_n(sums, columns, 0.0);
  for (int64_t k = 0; k < problem.depth; ++k) {
    const double x = a[k * problem.a.column_stride];
    const double* weights = b + k * problem.b.row_stride;
    for (ptrdiff_t column = 0; column < columns; ++column) {
      sums[column] += x * weights[column * stride];
    }
  }
  const auto* bias = static_cast<const double*>(problem.bias);
  for (ptrdiff_t column = 0; bias != nullptr && column < columns; ++column) {
    sums[column] += bias[column];
  }
}

}  // namespace

void multiply_doubles(const GemmProblem& problem, Threads& threads) {
  threads.for_ranges(element_count(problem.batch) * problem.rows,
                     0.4 * static_cast<double>(problem.columns * (problem.depth + 1)),
                     [&](int64_t begin, int64_t end, int) {
                       for (int64_t row = begin; row < end; ++row) multiply_row(problem, row);
                     });
}

}  // namespace isonnx
