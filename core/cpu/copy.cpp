#include <algorithm>
#include <string>
#include <utility>

#include "base/texts.h"
#include "cpu/cpu_kernels.h"
#include "cpu/lanes/lane_kernels.h"
#include "cpu/matrix_parts.h"

namespace isonnx {
namespace {

struct Layout {
  Shape shape;
  Strides source;
  Strides target;

  void swap(size_t first, size_t second) {
    for (Shape* list : {&shape, &source, &target}) std::swap((*list)[first], (*list)[second]);
  }

  // Orders the axes as the target's memory does, and merges them.
  void simplify() {
    for (size_t next = 1; next < shape.size(); ++next) {
      for (size_t i = next; i > 0 && target[i - 1] < target[i]; --i) swap(i - 1, i);
    }
    Strides* const lists[] = {&source, &target};
    merge_axes(shape, lists);
    if (shape.size() > 1) return;
    shape.insert(0, 1);
    for (Strides* list : lists) list->insert(0, 0);
  }

  // The source's dense axis makes the best rows, as the matrices are then transposed. Failing that,
  // a longer axis saves calls where the matrices would be tiny.
  void choose_rows() {
    const size_t row_axis = shape.size() - 2;
    const auto* dense = std::find(source.begin(), source.end() - 1, 1);
    size_t choice = dense < source.end() - 1 ? dense - source.begin() : row_axis;
    if (shape[choice] * shape.back() < 32) {
      choice = std::max_element(shape.begin(), shape.end() - 1) - shape.begin();
    }
    for (; choice < row_axis; ++choice) swap(choice, choice + 1);
  }
};

void copy_texts(const StridedCopy& copy) {
  const auto* source = static_cast<const std::string*>(copy.source);
  auto* target = static_cast<std::string*>(copy.target);
  for (ptrdiff_t row = 0; std::cmp_less(row, copy.rows); ++row) {
    for (ptrdiff_t column = 0; std::cmp_less(column, copy.columns); ++column) {
      Texts::assign(target[row * copy.target_row_stride + column * copy.target_column_stride],
                    source[row * copy.source_row_stride + column * copy.source_column_stride]);
    }
  }
}

}  // namespace

void CpuKernels::copy(const CopyProblem& problem) {
  if (std::ranges::find(problem.shape, 0) != problem.shape.end()) return;
  Layout layout{problem.shape, problem.source_strides, problem.target_strides};
  layout.simplify();
  layout.choose_rows();
  const size_t row_axis = layout.shape.size() - 2;
  const size_t size = size_of(problem.type);
  const double cost = static_cast<double>(size) * (layout.source.back() == 1 ? 0.03 : 0.08);
  for_matrix_parts(threads_, layout.shape, cost, [&](const MatrixPart& part) {
    const auto bytes = static_cast<ptrdiff_t>(size);
    const StridedCopy copy{
        static_cast<const std::byte*>(problem.source) + part.offset(layout.source) * bytes,
        static_cast<ptrdiff_t>(layout.source[row_axis]),
        static_cast<ptrdiff_t>(layout.source.back()),
        static_cast<std::byte*>(problem.target) + part.offset(layout.target) * bytes,
        static_cast<ptrdiff_t>(layout.target[row_axis]),
        static_cast<ptrdiff_t>(layout.target.back()),
        static_cast<size_t>(part.rows),
        static_cast<size_t>(part.columns)};
    if (problem.type == ElementType::kString) {
      copy_texts(copy);
    } else {
      copy_matrix(lanes_, size, copy);
    }
  });
}

}  // namespace isonnx
