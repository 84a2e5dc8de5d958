#pragma once

#include <cstddef>
#include <cstdint>

#include "base/shapes.h"
#include "base/threads.h"
#include "cpu/lanes/lane_kernels.h"

// Tensors as stacks of matrices: their last two axes are rows and columns.
namespace isonnx {

struct MatrixPart {
  int64_t rows;
  int64_t columns;
  Shape corner;  // The position of its first element, along every axis.

  ptrdiff_t offset(const Strides& strides) const {
    int64_t sum = 0;
    for (size_t axis = 0; axis < corner.size(); ++axis) sum += corner[axis] * strides[axis];
    return static_cast<ptrdiff_t>(sum);
  }
};

// Covers a shape of at least two axes, and no empty one, on as many threads as the work pays for.
void for_matrix_parts(Threads& threads, const Shape& shape, double element_cost,
                      FunctionRef<void(const MatrixPart& part)> task);

// For numbers of any size.
void copy_matrix(const LaneKernels& lanes, size_t element_bytes, const StridedCopy& copy);

}  // namespace isonnx
