#include "cpu/thin_gemm.h"

#include <algorithm>

#include "cpu/blocked_product.h"

namespace isonnx {
namespace {

constexpr int64_t kColumnStep = 64;
// Its rows of results stay in the first cache until the epilogue has run.
constexpr int64_t kMaxColumns = 2048;
// The chains of several matrices' rows share the first cache.
constexpr int64_t kMaxDenseRow = 256;

// In nanoseconds, for each element of b.
double link_cost(const GemmProblem& problem, const DotKernels& dot) {
  return multiply_add_cost(dot) * static_cast<double>(problem.rows + 5);
}

void multiply_by_narrow_weights(const GemmProblem& problem, const DotKernels& dot, Threads& threads,
                                const EpilogueRunner& epilogue) {
  const auto* bias = static_cast<const float*>(problem.bias);
  const auto run_steps = [&](int64_t begin, int64_t end, int) {
    end = std::min(end * kColumnStep, problem.columns);
    for (int64_t column = begin * kColumnStep; column < end; column += kMaxColumns) {
      const auto columns = static_cast<int>(std::min(kMaxColumns, end - column));
      float* c = static_cast<float*>(problem.output) + column;
      dot.multiply_narrow({.rows = static_cast<int>(problem.rows),
                           .a = static_cast<const float*>(problem.a.data),
                           .a_row_stride = static_cast<ptrdiff_t>(problem.a.row_stride),
                           .b = narrow_panels_of(problem, column, columns),
                           .bias = bias == nullptr ? nullptr : bias + column,
                           .c = c,
                           .c_row_stride = static_cast<ptrdiff_t>(problem.columns)});
      epilogue.apply(c, problem.columns, 0, problem.rows, column, columns);
    }
  };
  threads.for_ranges(divide_up(problem.columns, kColumnStep),
                     link_cost(problem, dot) * static_cast<double>(kColumnStep * problem.depth),
                     run_steps);
}

class InPlace {
 public:
  InPlace(const GemmProblem& problem, const DotKernels& dot, const EpilogueRunner& epilogue)
      : problem_(problem), dot_(dot), epilogue_(epilogue), batches_(element_count(problem.batch)) {}

  // The last step takes the remainder too. The kernel would fill a range that is shorter than a
  // vector with the columns before it, which are another task's.
  void multiply_dense_columns(Threads& threads) const {
    const int64_t steps = std::max<int64_t>(problem_.columns / kColumnStep, 1);
    const auto run_steps = [&](int64_t begin, int64_t end, int) {
      for (int64_t batch = begin / steps; batch * steps < end; ++batch) {
        const int64_t first = std::max<int64_t>(begin - batch * steps, 0) * kColumnStep;
        const int64_t last =
            end < (batch + 1) * steps ? (end - batch * steps) * kColumnStep : problem_.columns;
        run(true, batch, 1, first, last - first);
      }
    };
    threads.for_ranges(batches_ * steps, cost_of(kColumnStep), run_steps);
  }

  void multiply_dense_rows(Threads& threads) const {
    const int64_t workers = threads.count_for(cost_of(batches_ * problem_.columns));
    const int64_t tasks =
        std::min(batches_, round_up(divide_up(batches_, ThinProduct::kMaxMatrices), workers));
    threads.for_ranges(tasks, cost_of(batches_ * problem_.columns) / static_cast<double>(tasks),
                       [&](int64_t begin, int64_t end, int) {
                         for (int64_t task = begin; task < end; ++task) {
                           const int64_t first = batches_ * task / tasks;
                           run(false, first, batches_ * (task + 1) / tasks - first, 0,
                               problem_.columns);
                         }
                       });
  }

 private:
  double cost_of(int64_t columns) const {
    return link_cost(problem_, dot_) * static_cast<double>(columns * problem_.depth);
  }

  void run(bool has_dense_columns, int64_t first_batch, int64_t count, int64_t column,
           int64_t columns) const {
    const Matrices& b = problem_.b;
    const int64_t rows = problem_.rows;
    ThinProduct product{
        .has_dense_columns = has_dense_columns,
        .rows = static_cast<int>(rows),
        .columns = static_cast<int>(columns),
        .depth = static_cast<ptrdiff_t>(problem_.depth),
        .a_row_stride = static_cast<ptrdiff_t>(problem_.a.row_stride),
        .b_stride = static_cast<ptrdiff_t>(has_dense_columns ? b.column_stride : b.row_stride),
        .c_row_stride = static_cast<ptrdiff_t>(problem_.columns),
        .reading = problem_.b_reading,
        .count = static_cast<int>(count)};
    for (int64_t i = 0; i < count; ++i) {
      const int64_t batch = first_batch + i;
      product.matrices[i] = {
          problem_.a.at<float>(problem_.batch, batch),
          b.element(problem_.b_reading.type, problem_.batch, batch, 0, column),
          static_cast<float*>(problem_.output) + batch * rows * problem_.columns + column};
    }
    dot_.multiply_thin(product);
    epilogue_.apply(product.matrices[0].c, problem_.columns, first_batch * rows, count * rows,
                    column, columns);
  }

  const GemmProblem& problem_;
  const DotKernels& dot_;
  const EpilogueRunner& epilogue_;
  int64_t batches_;
};

}  // namespace

NarrowPanels narrow_panels_of(const GemmProblem& problem, int64_t column, int columns) {
  return {static_cast<const uint32_t*>(problem.b.data) + column * (problem.depth / 2),
          static_cast<ptrdiff_t>(problem.depth), columns,
          problem.b_narrowing.value_or(NarrowWeights())};
}

bool try_thin_gemm(const GemmProblem& problem, const DotKernels& dot, Threads& threads,
                   const EpilogueRunner& epilogue) {
  const int64_t batches = element_count(problem.batch);
  if (dot.multiply_thin == nullptr || problem.rows > ThinProduct::kMaxRows ||
      batches * problem.rows == 0 || problem.depth == 0 || problem.a.column_stride != 1) {
    return false;
  }
  if (problem.b_narrowing && batches == 1) {
    multiply_by_narrow_weights(problem, dot, threads, epilogue);
    return true;
  }
  if (problem.b_is_packed || problem.bias != nullptr) return false;
  const Matrices& b = problem.b;
  if (b.row_stride == 1 && problem.depth % ThinProduct::kStep == 0 &&
      problem.columns >= ThinProduct::kStep && problem.columns <= INT32_MAX / 2) {
    InPlace(problem, dot, epilogue).multiply_dense_columns(threads);
    return true;
  }
  // Where b is in cache, chains are faster in registers.
  const bool is_large = batches * problem.depth * problem.columns >= 16 << 10;
  if (b.column_stride == 1 && problem.columns % ThinProduct::kStep == 0 &&
      problem.columns <= kMaxDenseRow && (is_large || !problem.b_reading.is_plain())) {
    InPlace(problem, dot, epilogue).multiply_dense_rows(threads);
    return true;
  }
  return false;
}

}  // namespace isonnx
