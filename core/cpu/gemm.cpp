#include <algorithm>
#include <utility>

#include "cpu/blocked_product.h"
#include "cpu/cpu_kernels.h"
#include "cpu/thin_gemm.h"
#include "cpu/wide_gemm.h"

namespace isonnx {
namespace {

class MatrixProduct final : public BlockedProduct {
 public:
  MatrixProduct(const DotKernels& dot, const GemmProblem& problem)
      : BlockedProduct(dot), problem_(problem) {
    layout_ = {.batches = element_count(problem.batch),
               .rows = problem.rows,
               .columns = problem.columns,
               .segment_length = problem.depth,
               .weights = choose_weights(),
               .weights_are_finite = problem.b_is_packed && problem.b_is_finite,
               .copies_rows = problem.a.column_stride != 1 && problem.depth > 1,
               .allows_deep_blocks = problem.b_is_packed,
               .bias = static_cast<const float*>(problem.bias),
               .output = static_cast<float*>(problem.output)};
  }

 private:
  Weights choose_weights() const {
    if (problem_.b_narrowing || !problem_.b_reading.is_plain()) return Weights::kCopied;
    if (problem_.b_is_packed) return Weights::kPacked;
    const Matrices& b = problem_.b;
    const bool has_whole_vectors = b.column_stride == 1 && problem_.columns % dot_.lanes == 0;
    // A copy pays only if several tiles read it, and the rows are far apart.
    const bool is_as_fast = problem_.rows <= 12 || b.row_stride <= 2 * int64_t{dot_.panel_width};
    return has_whole_vectors && is_as_fast ? Weights::kInPlace : Weights::kCopied;
  }

  void locate_rows(const Block& block, const float** table, float* spare) const override {
    const Matrices& a = problem_.a;
    const float* first = a.at<float>(problem_.batch, block.batch) + block.first_row * a.row_stride +
                         block.offset * a.column_stride;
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
    const Matrices& b = problem_.b;
    if (layout_.weights == Weights::kPacked) {
      return locate_packed(b.at<float>(problem_.batch, block.batch), block, product);
    }
    const auto row_stride = static_cast<ptrdiff_t>(b.row_stride);
    const int width = dot_.panel_width;
    const auto corner = [&](int64_t column) {
      return b.element(problem_.b_reading.type, problem_.batch, block.batch, block.offset,
                       block.first_column + column);
    };
    if (layout_.weights == Weights::kInPlace) {
      product.b = static_cast<const float*>(corner(0));
      product.b_row_stride = row_stride;
      product.b_panel_stride = width;
      return;
    }
    product.b = spare;
    product.b_row_stride = width;
    product.b_panel_stride = ptrdiff_t{width} * block.length;
    if (problem_.b_narrowing) return widen_weights(block, spare, product);
    for (ptrdiff_t column = 0; column < block.columns; column += width) {
      dot_.copy_matrix({block.length, std::min(width, block.columns - static_cast<int>(column)),
                        corner(column), row_stride, static_cast<ptrdiff_t>(b.column_stride),
                        spare + column * block.length, width, problem_.b_reading});
    }
  }

  void widen_weights(const Block& block, float* spare, Product& product) const {
    const NarrowPanels panels = narrow_panels_of(problem_, block.first_column, block.columns);
    dot_.widen(panels, static_cast<ptrdiff_t>(block.offset), block.length, spare);
    // The same columns go on, or else the next ones start.
    const int64_t next = block.offset + block.length < problem_.depth
                             ? (block.offset + block.length) * kWordPanel
                             : block.columns * problem_.depth;
    const bool has_next = block.first_column + block.columns < problem_.columns;
    product.next_b = has_next ? reinterpret_cast<const float*>(panels.words + next / 2) : nullptr;
    product.next_b_panel_stride = dot_.panel_width * panels.depth / 2;
  }

  const GemmProblem& problem_;
};

}  // namespace

int64_t CpuKernels::panel_width(int64_t columns) const { return packed_panel_width(dot_, columns); }

void CpuKernels::gemm(const GemmProblem& problem) {
  if (problem.columns == 0) return;
  if (problem.type == ElementType::kFloat32) {
    const EpilogueRunner epilogue(lanes_, problem.epilogue);
    if (try_thin_gemm(problem, dot_, threads_, epilogue)) return;
    // A recurrent layer's next step starts at the end of the weights that is still in cache.
    const bool is_repeat = std::exchange(last_weights_, problem.b.data) == problem.b.data;
    went_backwards_ = is_repeat && !went_backwards_ && problem.rows <= 4;
    return MatrixProduct(dot_, problem).run(threads_, epilogue, went_backwards_);
  }
  if (problem.type == ElementType::kFloat64)
    return multiply_doubles(problem, lanes_, dot_, threads_);
  multiply_wide_integers(problem, threads_);
}

}  // namespace isonnx
