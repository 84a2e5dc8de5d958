// Unsigned numbers wrap, and have the bits of signed ones. Their sums are the same in any order, so
// Eigen may cut the work as it likes.
#include <Eigen/Core>
#include <algorithm>

#include "cpu/wide_gemm.h"

namespace isonnx {
namespace {

// Rows `first` up to `first + rows` of one matrix of the batch.
template <typename Word>
void multiply_rows(const GemmProblem& problem, int64_t batch, int64_t first, int64_t rows) {
  using Matrix = Eigen::Matrix<Word, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Steps = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  const auto index = [](int64_t size) { return static_cast<Eigen::Index>(size); };
  const auto view = [&](const Matrices& x, int64_t first_row, int64_t height, int64_t width) {
    return Eigen::Map<const Matrix, Eigen::Unaligned, Steps>(
        x.at<Word>(problem.batch, batch) + first_row * x.row_stride, index(height), index(width),
        Steps(index(x.row_stride), index(x.column_stride)));
  };
  // A Ref copies only a matrix whose rows are not dense.
  const Eigen::Ref<const Matrix> a = view(problem.a, first, rows, problem.depth);
  const Eigen::Ref<const Matrix> b = view(problem.b, 0, problem.depth, problem.columns);
  Word* output =
      static_cast<Word*>(problem.output) + (batch * problem.rows + first) * problem.columns;
  Eigen::Map<Matrix> result(output, index(rows), index(problem.columns));
  result.noalias() = a * b;
  if (problem.bias == nullptr) return;
  result.rowwise() += Eigen::Map<const Eigen::RowVectorX<Word>>(
      static_cast<const Word*>(problem.bias), result.cols());
}

}  // namespace

void multiply_wide_integers(const GemmProblem& problem, Threads& threads) {
  auto* multiply = size_of(problem.type) == 4 ? multiply_rows<uint32_t> : multiply_rows<uint64_t>;
  const auto multiply_range = [&](int64_t begin, int64_t end, int) {
    while (begin < end) {
      const int64_t first = begin % problem.rows;
      const int64_t rows = std::min(problem.rows - first, end - begin);
      multiply(problem, begin / problem.rows, first, rows);
      begin += rows;
    }
  };
  threads.for_ranges(element_count(problem.batch) * problem.rows,
                     0.3 * static_cast<double>(problem.columns * (problem.depth + 1)),
                     multiply_range);
}

}  // namespace isonnx
