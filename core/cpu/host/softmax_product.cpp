// A block of rows goes through all steps, so its scores never leave the cache.
#include <algorithm>

#include "cpu/blocked_product.h"
#include "cpu/host/cpu_host_kernels.h"
#include "cpu/lanes/lane_kernels.h"

namespace isonnx {
namespace {

// In floats. The keys and values of one head share the second cache with the scores.
constexpr int64_t kBlockScores = 6 * 1024;
constexpr int64_t kRowStep = 30;  // Whole tiles of either height.
constexpr int64_t kMaxRows = 4 * kRowStep;
constexpr int64_t kAlignedFloats = 16;

class Worker {
 public:
  Worker(const SoftmaxProductProblem& problem, const LaneKernels& lanes, const DotKernels& dot,
         int64_t block_rows)
      : problem_(problem), lanes_(lanes), dot_(dot), block_rows_(block_rows) {}

  void run(int64_t begin, int64_t end, Threads& threads, int worker) {
    const int64_t keys = packed_size(problem_.depth, problem_.length);
    const int64_t values = packed_size(problem_.length, problem_.columns);
    const int64_t queries = block_rows_ * round_up(problem_.depth, kAlignedFloats);
    const int64_t scores = round_up(block_rows_ * problem_.length, kAlignedFloats);
    const size_t bytes =
        checked_byte_size(ElementType::kFloat32, {keys + values + queries + scores});
    keys_ = static_cast<float*>(threads.scratch(worker, bytes));
    values_ = keys_ + keys;
    queries_ = values_ + values;
    scores_ = queries_ + queries;

    Epilogue before{problem_.before};
    for (const Matrices& operand : problem_.operands) {
      before.operands.push_back({nullptr, operand.row_stride, operand.column_stride});
    }
    const Epilogue after{problem_.after};
    const EpilogueRunner run_after(lanes_, after);

    const int64_t blocks = divide_up(problem_.rows, block_rows_);
    for (int64_t batch = begin / blocks; batch * blocks < end; ++batch) {
      pack(problem_.keys, batch, problem_.depth, problem_.length, keys_);
      pack(problem_.values, batch, problem_.length, problem_.columns, values_);
      locate_operands(batch, before);
      // Made anew, as it takes in the value of an operand that has one element for each batch.
      const EpilogueRunner run_before(lanes_, before);
      const int64_t first = batch * blocks;
      for (int64_t task = std::max(begin, first); task < std::min(end, first + blocks); ++task) {
        run_block(batch, (task - first) * block_rows_, run_before, run_after);
      }
    }
  }

 private:
  const float* matrix_at(const Matrices& matrices, int64_t batch) const {
    return matrices.at<float>(problem_.batch, batch);
  }

  void locate_operands(int64_t batch, Epilogue& epilogue) const {
    for (size_t i = 0; i < problem_.operands.size(); ++i) {
      epilogue.operands[i].data = matrix_at(problem_.operands[i], batch);
    }
  }

  int64_t packed_size(int64_t depth, int64_t columns) const {
    return round_up(depth * round_up(columns, packed_panel_width(dot_, columns)), kAlignedFloats);
  }

  void pack(const Matrices& matrices, int64_t batch, int64_t depth, int64_t columns,
            float* target) const {
    const int64_t width = packed_panel_width(dot_, columns);
    for (int64_t column = 0; column < columns; column += width) {
      dot_.copy_matrix({static_cast<int>(depth),
                        static_cast<int>(std::min(width, columns - column)),
                        matrix_at(matrices, batch) + column * matrices.column_stride,
                        static_cast<ptrdiff_t>(matrices.row_stride),
                        static_cast<ptrdiff_t>(matrices.column_stride), target + column * depth,
                        static_cast<ptrdiff_t>(width)});
    }
  }

  void multiply(const float* a, int64_t a_stride, int rows, int64_t depth, const float* packed,
                int64_t columns, float* c) const {
    const float* table[kMaxRows];
    for (int row = 0; row < rows; ++row) table[row] = a + row * a_stride;
    const int64_t width = packed_panel_width(dot_, columns);
    dot_.multiply({.rows = rows,
                   .columns = static_cast<int>(columns),
                   .segments = 1,
                   .segment_length = static_cast<int>(depth),
                   .a = table,
                   .b = packed,
                   .b_row_stride = static_cast<ptrdiff_t>(width),
                   .b_panel_stride = static_cast<ptrdiff_t>(width * depth),
                   .c = c,
                   .c_row_stride = static_cast<ptrdiff_t>(columns),
                   .finishes = true});
  }

  void run_block(int64_t batch, int64_t row, const EpilogueRunner& before,
                 const EpilogueRunner& after) const {
    const auto rows = static_cast<int>(std::min(block_rows_, problem_.rows - row));
    const int64_t length = problem_.length;
    const Matrices& source = problem_.queries;
    const float* queries = matrix_at(source, batch) + row * source.row_stride;
    int64_t stride = source.row_stride;
    if (source.column_stride != 1) {
      stride = round_up(problem_.depth, kAlignedFloats);
      dot_.copy_matrix({rows, static_cast<int>(problem_.depth), queries,
                        static_cast<ptrdiff_t>(source.row_stride),
                        static_cast<ptrdiff_t>(source.column_stride), queries_,
                        static_cast<ptrdiff_t>(stride)});
      queries = queries_;
    }
    multiply(queries, stride, rows, problem_.depth, keys_, length, scores_);
    before.apply(scores_, length, row, rows, 0, length);
    lanes_.floats.softmax({ElementType::kFloat32, rows, length, false, scores_, scores_}, 0, rows);
    after.apply(scores_, length, row, rows, 0, length);
    multiply(scores_, length, rows, length, values_, problem_.columns,
             problem_.output + (batch * problem_.rows + row) * problem_.columns);
  }

  const SoftmaxProductProblem& problem_;
  const LaneKernels& lanes_;
  const DotKernels& dot_;
  int64_t block_rows_;
  float* keys_ = nullptr;
  float* values_ = nullptr;
  float* queries_ = nullptr;
  float* scores_ = nullptr;
};

}  // namespace

void CpuHostKernels::softmax_product(const SoftmaxProductProblem& problem) {
  const int64_t steps =
      std::clamp<int64_t>(kBlockScores / problem.length, kRowStep, kMaxRows) / kRowStep;
  const int64_t rows = std::min(problem.rows, steps * kRowStep);
  const double links = static_cast<double>(problem.depth + problem.columns);
  const double cost =
      static_cast<double>(rows * problem.length) * (links * multiply_add_cost(dot_) + 0.7);
  threads_.for_ranges(element_count(problem.batch) * divide_up(problem.rows, rows), cost,
                      [&](int64_t begin, int64_t end, int worker) {
                        Worker(problem, lanes_, dot_, rows).run(begin, end, threads_, worker);
                      });
}

}  // namespace isonnx
