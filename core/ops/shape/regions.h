#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/elements.h"
#include "ops/context.h"

// Moving blocks of elements of any type. Portable operators may use all of these.
namespace isonnx {

// Where the elements of a block lie in a tensor.
struct Region {
  int64_t offset;
  Strides strides;

  static Region dense(const Shape& shape) { return {0, dense_strides(shape)}; }
  // The region that starts `count` steps further along an axis.
  Region advanced(size_t axis, int64_t count) const {
    return {offset + count * strides[axis], strides};
  }
};

void copy_region(Kernels& kernels, const Shape& shape, const Tensor& source, const Region& from,
                 Tensor& target, const Region& to);
// `element` holds one element of the target's type.
void fill_region(Kernels& kernels, const Shape& shape, const Tensor& element, Tensor& target,
                 const Region& to);

// A view if the block is contiguous, or else a scratch tensor.
Tensor extracted(Context& context, const Tensor& source, const Shape& shape, const Region& from);
// The positions from `first` on along one axis.
Tensor extracted(Context& context, const Tensor& source, size_t axis, int64_t first, int64_t count);

// If the first part is the node's first input, the others may be appended to it in place.
Tensor concatenated(Context& context, size_t count, FunctionRef<Tensor(size_t index)> part_at,
                    int64_t axis, bool starts_with_input = false);

enum class Repeat : uint8_t { kWhole, kEach };  // abab or aabb
Tensor repeated(Context& context, const Tensor& source, const Shape& counts, Repeat repeat);

// Takes the positions that a host tensor of int32 or int64 lists along `split.length`.
Tensor gathered(Context& context, const Tensor& source, const AxisSplit& split,
                const Tensor& positions, const Shape& result_shape);

// A view of complex numbers with one more axis, of their two parts. Other tensors stay as they are.
Tensor with_parts_apart(const Tensor& tensor);
// Undoes that for a tensor that was of this type.
Tensor with_parts_joined(const Tensor& tensor, ElementType type);

// One element for the kernels: the number, or an empty string.
Tensor element_of(Context& context, ElementType type, double number);

}  // namespace isonnx
