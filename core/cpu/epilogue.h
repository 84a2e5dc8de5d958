#pragma once

#include <cstdint>
#include <optional>

#include "backend/problems.h"
#include "cpu/compiled_program.h"
#include "cpu/dot/dot_kernels.h"

namespace isonnx {

// Applies an Epilogue to parts of a product's output. Make one for each problem, on the stack;
// all threads may then use it at once. It takes none of the threads' scratch memory.
class EpilogueRunner {
 public:
  EpilogueRunner(const LaneKernels& lanes, const Epilogue& epilogue);

  // Whether there is anything to apply.
  explicit operator bool() const { return program_.has_value(); }

  // Null unless the program only bounds its input, as Relu and Clip do. A product's loop can then
  // do that itself, and leave the rest to apply_unless_bounds().
  const Bounds* bounds() const { return bounds_ ? &*bounds_ : nullptr; }
  bool has_program() const { return program_ && !bounds_; }

  // The first operand that is a whole matrix with this row stride, or null.
  const float* matrix_operand(int64_t row_stride) const {
    for (const Epilogue::Input& operand : epilogue_.operands) {
      if (operand.row_stride == row_stride && operand.column_stride == 1) return operand.data;
    }
    return nullptr;
  }

  // Finishes a tile in place. `tile` is the address of its first element, which is at
  // [first_row, first_column] in the whole output.
  // A call costs as much as a few hundred elements, so pass thousands: what fits the first-level
  // cache is ideal. Tiles of whole rows are fastest, then those at least 128 columns wide.
  void apply(float* tile, int64_t row_stride, int64_t first_row, int64_t rows, int64_t first_column,
             int64_t columns) const;
  // Likewise, but the results go to `target`.
  void apply(const float* tile, int64_t row_stride, int64_t first_row, int64_t rows,
             int64_t first_column, int64_t columns, const MatrixOutput& target) const;
  void apply_unless_bounds(float* tile, int64_t row_stride, int64_t first_row, int64_t rows,
                           int64_t first_column, int64_t columns) const {
    if (!bounds_) apply(tile, row_stride, first_row, rows, first_column, columns);
  }

 private:
  const Epilogue& epilogue_;
  std::optional<CompiledProgram> program_;
  std::optional<Bounds> bounds_;
};

}  // namespace isonnx
