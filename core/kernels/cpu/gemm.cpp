#include <algorithm>

#include "kernels/cpu/blocked_product.h"
#include "kernels/cpu/cpu_kernels.h"

namespace isonnx {
namespace {

template <typename Number>
const Number* matrix_at(const Matrices& matrices, const Shape& batch, int64_t index) {
  return static_cast<const Number*>(matrices.data) +
         offset_at(index, batch, matrices.batch_strides);
}

class MatrixProduct final : public BlockedProduct {
 public:
  MatrixProduct(const DotKernels& dot, const GemmProblem& problem)
      : BlockedProduct(dot), problem_(problem) {
    layout_ = {.batches = element_count(problem.batch),
               .rows = problem.rows,
               .columns = problem.columns,
               .segment_length = problem.depth,
               .weights = choose_weights(),
               .copies_rows = problem.a.column_stride != 1 && problem.depth > 1,
               .bias = static_cast<const float*>(problem.bias),
               .output = static_cast<float*>(problem.output)};
  }

 private:
  Weights choose_weights() const {
    if (problem_.b_is_packed) return Weights::kPacked;
    const Matrices& b = problem_.b;
    const bool has_whole_vectors = b.column_stride == 1 && problem_.columns % dot_.lanes == 0;
    // A copy pays only if several tiles read it, and the rows are far apart.
    const bool is_as_fast = problem_.rows <= 12 || b.row_stride <= 2 * int64_t{dot_.panel_width};
    return has_whole_vectors && is_as_fast ? Weights::kInPlace : Weights::kCopied;
  }

  void locate_rows(const Block& block, const float** table, float* spare) const override {
    const Matrices& a = problem_.a;
    const float* first = matrix_at<float>(a, problem_.batch, block.batch) +
                         block.first_row * a.row_stride + block.offset * a.column_stride;
    auto stride = static_cast<ptrdiff_t>(a.row_stride);
    if (layout_.copies_rows) {
      const auto padded = static_cast<ptrdiff_t>(round_up(block.length, dot_.lanes));
      dot_.copy_matrix({block.rows, block.length, first, stride,
                        static_cast<ptrdiff_t>(a.column_stride), spare, padded});
      first = spare;
      stride = padded;
    }
    for (int row = 0; row < block.rows; ++row) table[row] = first + row * stride;
  }

  void locate_weights(const Block& block, float* spare, Product& product) const override {
    const float* matrix = matrix_at<float>(problem_.b, problem_.batch, block.batch);
    if (layout_.weights == Weights::kPacked) return locate_packed(matrix, block, product);
    const auto row_stride = static_cast<ptrdiff_t>(problem_.b.row_stride);
    const auto column_stride = static_cast<ptrdiff_t>(problem_.b.column_stride);
    const float* first = matrix + block.offset * row_stride + block.first_column * column_stride;
    const int width = dot_.panel_width;
    if (layout_.weights == Weights::kInPlace) {
      product.b = first;
      product.b_row_stride = row_stride;
      product.b_panel_stride = width;
      return;
    }
    for (ptrdiff_t column = 0; column < block.columns; column += width) {
      dot_.copy_matrix({block.length, std::min(width, block.columns - static_cast<int>(column)),
                        first + column * column_stride, row_stride, column_stride,
                        spare + column * block.length, width});
    }
    product.b = spare;
    product.b_row_stride = width;
    product.b_panel_stride = ptrdiff_t{width} * block.length;
  }

  const GemmProblem& problem_;
};

// For float64, and for integers, which wrap as unsigned numbers do. A chain that multiplies and
// then adds never gives -0, so it needs no + 0.
template <typename Number>
void multiply_row(const GemmProblem& problem, int64_t index) {
  const int64_t batch = index / problem.rows;
  const Number* a = matrix_at<Number>(problem.a, problem.batch, batch) +
                    index % problem.rows * problem.a.row_stride;
  const Number* b = matrix_at<Number>(problem.b, problem.batch, batch);
  const auto columns = static_cast<ptrdiff_t>(problem.columns);
  const auto stride = static_cast<ptrdiff_t>(problem.b.column_stride);
  Number* sums = static_cast<Number*>(problem.output) + index * columns;
  std::fill_n(sums, columns, Number{0});
  for (int64_t k = 0; k < problem.depth; ++k) {
    const Number x = a[k * problem.a.column_stride];
    const Number* weights = b + k * problem.b.row_stride;
    for (ptrdiff_t column = 0; column < columns; ++column) {
      sums[column] += x * weights[column * stride];
    }
  }
  const auto* bias = static_cast<const Number*>(problem.bias);
  for (ptrdiff_t column = 0; bias != nullptr && column < columns; ++column) {
    sums[column] += bias[column];
  }
}

}  // namespace

int64_t CpuKernels::panel_width(int64_t columns) const { return packed_panel_width(dot_, columns); }

void CpuKernels::gemm(const GemmProblem& problem) {
  if (problem.columns == 0) return;
  if (problem.type == ElementType::kFloat32) {
    return MatrixProduct(dot_, problem).run(threads_, EpilogueRunner(lanes_, problem.epilogue));
  }
  auto* multiply = size_of(problem.type) == 4 ? multiply_row<uint32_t> : multiply_row<uint64_t>;
  if (problem.type == ElementType::kFloat64) multiply = multiply_row<double>;
  threads_.for_ranges(element_count(problem.batch) * problem.rows,
                      0.4 * static_cast<double>(problem.columns * (problem.depth + 1)),
                      [&](int64_t begin, int64_t end, int) {
                        for (int64_t row = begin; row < end; ++row) multiply(problem, row);
                      });
}

}  // namespace isonnx
