#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "isonnx/tensor.h"

namespace isonnx {

using Strides = Shape;  // In elements.
using Axes = Shape;

constexpr int64_t divide_up(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}
constexpr int64_t round_up(int64_t value, int64_t step) { return divide_up(value, step) * step; }

// For sizes that come from a model. They throw on overflow.
int64_t checked_add(int64_t left, int64_t right);
int64_t checked_multiply(int64_t left, int64_t right);

// The bytes that a tensor needs. Throws if they cannot be addressed.
size_t checked_byte_size(ElementType type, const Shape& shape);

[[noreturn]] void fail_index(int64_t index, int64_t size);
// Counts a negative index from the end. Throws unless -size <= index < size.
[[gnu::always_inline]] inline int64_t normalize_index(int64_t index, int64_t size) {
  if (index < -size || index >= size) fail_index(index, size);
  return index < 0 ? index + size : index;
}
// Counts a negative axis from the end. Throws unless -rank <= axis < rank.
size_t normalize_axis(int64_t axis, size_t rank);
// A place between axes, which may also be behind the last.
size_t normalize_cut(int64_t axis, size_t rank);
// Also throws if an axis is repeated.
Axes normalize_axes(std::span<const int64_t> axes, size_t rank);

// The axes from `first` up to, but without, `last`.
Axes axis_range(size_t first, size_t last);

// A shape seen as [outer, length, inner].
struct AxisSplit {
  int64_t outer;
  int64_t length;
  int64_t inner;
};
// `length` spans the axes from `first` up to, but without, `last`.
AxisSplit split_at_axes(const Shape& shape, size_t first, size_t last);
AxisSplit split_at_axis(const Shape& shape, int64_t axis);

Strides dense_strides(const Shape& shape);
// The result's item i is items[permutation[i]].
Shape permuted(const Shape& items, std::span<const int64_t> permutation);

// NumPy's rule. Throws if the shapes do not fit together.
Shape broadcast_shapes(const Shape& left, const Shape& right);
// Strides that read a dense tensor of `shape` as `target`. Throws if it does not broadcast to that.
Strides broadcast_strides(const Shape& shape, const Shape& target);

// Drops axes of size 1, and merges neighbours that all the stride lists walk as one.
// At least one axis remains.
void merge_axes(Shape& shape, std::span<Strides* const> strides);

// Where the element at row-major position `index` of `shape` lies.
int64_t offset_at(int64_t index, const Shape& shape, const Strides& strides);

}  // namespace isonnx
