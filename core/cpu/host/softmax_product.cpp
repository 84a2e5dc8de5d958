// A block of rows goes through all steps, so its scores never leave the cache.
#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/job.h"
#include "cpu/blocked_product.h"
#include "cpu/host/cpu_host_kernels.h"
#include "cpu/host/hidden_keys.h"
#include "cpu/lanes/lane_kernels.h"

namespace isonnx {
namespace {

using enum ElementType;

// In floats. The keys and values of one head share the second cache with the scores.
constexpr int64_t kBlockScores = 6 * 1024;
constexpr int64_t kRowStep = 30;  // Whole tiles of either height.
constexpr int64_t kMaxRows = 4 * kRowStep;
constexpr int64_t kAlignedFloats = 16;
constexpr int64_t kLeastHidden = 32;

// One head's keys or values.
struct Packed {
  int64_t depth;
  int64_t columns;
  int64_t width;
  float* panels = nullptr;
  const void* source = nullptr;
  float magnitude = -1;  // Negative until it is needed.

  int64_t size() const { return depth * round_up(columns, width); }
  int64_t room() const { return round_up(size(), kAlignedFloats); }
  float largest() {
    return magnitude < 0 ? magnitude = largest_magnitude(panels, size()) : magnitude;
  }
};

class Worker {
 public:
  Worker(const SoftmaxProductProblem& problem, const LaneKernels& lanes, const DotKernels& dot,
         int64_t block_rows)
      : problem_(problem),
        lanes_(lanes),
        dot_(dot),
        block_rows_(block_rows),
        keys_{problem.depth, problem.length, packed_panel_width(dot, problem.length)},
        values_{problem.length, problem.columns, packed_panel_width(dot, problem.columns)},
        after_{problem.after},
        run_after_(lanes, after_),
        skips_keys_(can_skip_keys()) {}

  // In floats.
  int64_t room() const {
    return keys_.room() + values_.room() + query_room() +
           round_up(block_rows_ * problem_.length, kAlignedFloats);
  }

  void run(int64_t begin, int64_t end, float* memory) {
    keys_.panels = memory;
    values_.panels = keys_.panels + keys_.room();
    spare_queries_ = values_.panels + values_.room();
    scores_ = spare_queries_ + query_room();

    const int64_t blocks = divide_up(problem_.rows, block_rows_);
    for (int64_t task = begin; task < end; ++task) {
      batch_ = task / blocks;
      row_ = task % blocks * block_rows_;
      rows_ = std::min(block_rows_, problem_.rows - row_);
      pack(problem_.keys, problem_.key_reading, keys_);
      pack(problem_.values, problem_.value_reading, values_);
      run_block();
    }
  }

 private:
  int64_t query_room() const { return block_rows_ * round_up(problem_.depth, kAlignedFloats); }

  bool can_skip_keys() const {
    if (problem_.operands.empty() || problem_.length <= kLeastHidden) return false;
    float weight = 0;
    run_after_.apply(&weight, 1, 0, 1, 0, 1);
    return weight == 0 && rises_with_scores(*problem_.before);
  }

  // Neighbouring heads may have the same.
  void pack(const Matrices& matrices, const Reading& reading, Packed& packed) const {
    const auto column_at = [&](int64_t column) {
      return matrices.element(reading.type, problem_.batch, batch_, 0, column);
    };
    if (std::exchange(packed.source, column_at(0)) == column_at(0)) return;
    packed.magnitude = -1;
    for (int64_t column = 0; column < packed.columns; column += packed.width) {
      dot_.copy_matrix({static_cast<int>(packed.depth),
                        static_cast<int>(std::min(packed.width, packed.columns - column)),
                        column_at(column), static_cast<ptrdiff_t>(matrices.row_stride),
                        static_cast<ptrdiff_t>(matrices.column_stride),
                        packed.panels + column * packed.depth, static_cast<ptrdiff_t>(packed.width),
                        reading});
    }
  }

  void locate_queries() {
    const Matrices& source = problem_.queries;
    queries_ = source.at<float>(problem_.batch, batch_) + row_ * source.row_stride;
    query_stride_ = source.row_stride;
    if (source.column_stride == 1) return;
    query_stride_ = round_up(problem_.depth, kAlignedFloats);
    dot_.copy_matrix({static_cast<int>(rows_), static_cast<int>(problem_.depth), queries_,
                      static_cast<ptrdiff_t>(source.row_stride),
                      static_cast<ptrdiff_t>(source.column_stride), spare_queries_,
                      static_cast<ptrdiff_t>(query_stride_)});
    queries_ = spare_queries_;
  }

  // With the first rows and columns of b.
  void multiply(const float* a, int64_t a_stride, const Packed& b, int64_t depth, int64_t columns,
                float* c) const {
    const float* table[kMaxRows];
    for (int64_t row = 0; row < rows_; ++row) table[row] = a + row * a_stride;
    dot_.multiply({.rows = static_cast<int>(rows_),
                   .columns = static_cast<int>(columns),
                   .segments = 1,
                   .segment_length = static_cast<int>(depth),
                   .a = table,
                   .b = b.panels,
                   .b_row_stride = static_cast<ptrdiff_t>(b.width),
                   .b_panel_stride = static_cast<ptrdiff_t>(b.width * b.depth),
                   .c = c,
                   .c_row_stride = static_cast<ptrdiff_t>(columns),
                   .finishes = true});
  }

  // Runs `before` on a part of the block, in the dense matrix `target`. With `score`, that stands
  // for all products.
  void finish_scores(int64_t row, int64_t rows, int64_t column, int64_t columns, float* target,
                     const float* score = nullptr) const {
    if (problem_.before == nullptr) return;
    InlineVector<MatrixInput, kMaxProgramInputs> inputs{
        score != nullptr ? MatrixInput{score, kFloat32, 0, 0, true}
                         : MatrixInput{target, kFloat32, columns, 1}};
    for (const auto& [operand, type] : problem_.operands) {
      inputs.push_back({operand.element(type, problem_.batch, batch_, row_ + row, column), type,
                        operand.row_stride, operand.column_stride,
                        operand.row_stride == 0 && operand.column_stride == 0});
    }
    CompiledProgram(lanes_, *problem_.before, inputs)
        .run(inputs.data(), {target, kFloat32, columns}, rows, columns);
  }

  void find_scores(int64_t length) const {
    multiply(queries_, query_stride_, keys_, problem_.depth, length, scores_);
    finish_scores(0, rows_, 0, length, scores_);
  }

  void find_largest(const float* matrix, int64_t rows, int64_t length, float* largest) const {
    lanes_.floats.reduce_rows(Reduction::kMax, matrix, static_cast<size_t>(rows),
                              static_cast<size_t>(length), largest);
  }

  // In a causal mask, the last row sees furthest.
  int64_t likely_length() const {
    const float zero = 0;
    finish_scores(rows_ - 1, 1, 0, problem_.length, scores_, &zero);
    float largest = 0;
    find_largest(scores_, 1, problem_.length, &largest);
    const int64_t end = round_up(likely_end(scores_, problem_.length, largest), kAlignedFloats);
    return end + kLeastHidden <= problem_.length ? end : problem_.length;
  }

  // With the scores of the keys before `length` in place.
  bool hides_the_rest(int64_t length) {
    float query = 0;
    for (int64_t row = 0; row < rows_; ++row) {
      const float largest = largest_magnitude(queries_ + row * query_stride_, problem_.depth);
      if (!std::isfinite(largest)) return false;
      query = std::max(query, largest);
    }
    // Twice what the exact sum can be, and 1 for underflow, also covers the chain's roundings.
    const float bound = query * keys_.largest() * static_cast<float>(2 * problem_.depth) + 1;
    if (!std::isfinite(bound) || !std::isfinite(values_.largest()) || problem_.depth > 1 << 20)
      return false;
    float* const rest = scores_ + rows_ * length;
    finish_scores(0, rows_, length, problem_.length - length, rest, &bound);
    float bounds[kMaxRows];
    float largest[kMaxRows];
    find_largest(rest, rows_, problem_.length - length, bounds);
    find_largest(scores_, rows_, length, largest);
    return std::equal(bounds, bounds + rows_, largest, stays_hidden);
  }

  void run_block() {
    locate_queries();
    int64_t length = skips_keys_ ? likely_length() : problem_.length;
    find_scores(length);
    if (length < problem_.length && !hides_the_rest(length)) find_scores(length = problem_.length);
    lanes_.floats.softmax({kFloat32, rows_, length, false, scores_, scores_}, 0,
                          static_cast<size_t>(rows_));
    run_after_.apply(scores_, length, row_, rows_, 0, length);
    multiply(scores_, length, values_, length, problem_.columns,
             problem_.output + (batch_ * problem_.rows + row_) * problem_.columns);
  }

  const SoftmaxProductProblem& problem_;
  const LaneKernels& lanes_;
  const DotKernels& dot_;
  int64_t block_rows_;
  Packed keys_;
  Packed values_;
  Epilogue after_;
  EpilogueRunner run_after_;
  bool skips_keys_;
  float* spare_queries_ = nullptr;
  float* scores_ = nullptr;

  // The present block.
  int64_t batch_ = 0;
  int64_t row_ = 0;
  int64_t rows_ = 0;
  const float* queries_ = nullptr;
  int64_t query_stride_ = 0;
};

}  // namespace

void CpuHostKernels::softmax_product(const SoftmaxProductProblem& problem) {
  const int64_t steps =
      std::clamp<int64_t>(kBlockScores / problem.length, kRowStep, kMaxRows) / kRowStep;
  const int64_t rows = std::min(problem.rows, steps * kRowStep);
  const double links = static_cast<double>(problem.depth + problem.columns);
  const double cost =
      static_cast<double>(rows * problem.length) * (links * multiply_add_cost(dot_) + 0.7);
  spend_work(static_cast<double>(element_count(problem.batch) * problem.rows) *
             static_cast<double>(problem.length) * links);
  const int64_t room = Worker(problem, lanes_, dot_, rows).room();
  Tensor memory = scratch_(kFloat32, {threads_.count(), room});
  threads_.for_ranges(
      element_count(problem.batch) * divide_up(problem.rows, rows), cost,
      [&](int64_t begin, int64_t end, int worker) {
        Worker(problem, lanes_, dot_, rows).run(begin, end, memory.data<float>() + worker * room);
      });
}

}  // namespace isonnx
