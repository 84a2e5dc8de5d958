#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/context.h"
#include "ops/inference.h"

// Turns the indices of the Elements and ND operators into checked positions in the data.
namespace isonnx {

// The data is a list of blocks of `split.inner` elements, and `positions` picks blocks.
struct Selection {
  Tensor positions;  // int64, on the host
  AxisSplit split;
  Shape shape;  // Of all picked elements together.
};

Selection select_elements(Context& context, const Shape& data, const Tensor& indices, int64_t axis);
Selection select_slices(Context& context, const Shape& data, const Tensor& indices,
                        int64_t batch_axes);

// The shape of some of input 0's slices along the attribute `axis`, or else of its elements.
MaybeSizes selection_shape(Inference& at);

}  // namespace isonnx
