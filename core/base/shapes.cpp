#include "base/shapes.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/fail.h"

namespace isonnx {

int64_t checked_add(int64_t left, int64_t right) {
  int64_t sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) {
    fail(ErrorCode::kInvalidArgument, "the size ", left, " + ", right, " overflows");
  }
  return sum;
}

int64_t checked_multiply(int64_t left, int64_t right) {
  int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product)) {
    fail(ErrorCode::kInvalidArgument, "the size ", left, " * ", right, " overflows");
  }
  return product;
}

int64_t element_count(std::span<const int64_t> dimensions) {
  // Zeros are left out of the check, so that the product of any of the dimensions fits too.
  int64_t count = 1;
  bool empty = false;
  for (const int64_t dimension : dimensions) {
    if (dimension < 0) {
      fail(ErrorCode::kInvalidArgument, "shape ", dimensions, " has a negative dimension");
    }
    if (dimension == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(count, dimension, &count)) {
      fail(ErrorCode::kOutOfMemory, "shape ", dimensions, " is too large");
    }
  }
  return empty ? 0 : count;
}

size_t checked_byte_size(ElementType type, const Shape& shape) {
  ptrdiff_t bytes = 0;
  if (__builtin_mul_overflow(element_count(shape), size_of(type), &bytes)) {
    fail(ErrorCode::kOutOfMemory, "a ", type, " tensor of shape ", shape, " is too large");
  }
  return static_cast<size_t>(bytes);
}

void fail_index(int64_t index, int64_t size) {
  fail(ErrorCode::kIndexOutOfRange, "index ", index, " is out of range for size ", size);
}

Axes axis_range(size_t first, size_t last) {
  Axes axes;
  for (size_t axis = first; axis < last; ++axis) axes.push_back(static_cast<int64_t>(axis));
  return axes;
}

size_t normalize_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) {
    fail(ErrorCode::kInvalidArgument, "axis ", axis, " is out of range for rank ", rank);
  }
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

size_t normalize_cut(int64_t axis, size_t rank) {
  return axis == static_cast<int64_t>(rank) ? rank : normalize_axis(axis, rank);
}

Axes normalize_axes(std::span<const int64_t> axes, size_t rank) {
  Axes normalized;
  for (const int64_t axis : axes) {
    const auto index = static_cast<int64_t>(normalize_axis(axis, rank));
    if (std::ranges::find(normalized, index) != normalized.end()) {
      fail(ErrorCode::kInvalidArgument, "axes ", axes, " name axis ", index, " twice");
    }
    normalized.push_back(index);
  }
  return normalized;
}

AxisSplit split_at_axes(const Shape& shape, size_t first, size_t last) {
  const std::span<const int64_t> all = shape;
  return {element_count(all.first(first)), element_count(all.subspan(first, last - first)),
          element_count(all.subspan(last))};
}

AxisSplit split_at_axis(const Shape& shape, int64_t axis) {
  const size_t index = normalize_axis(axis, shape.size());
  return split_at_axes(shape, index, index + 1);
}

Strides dense_strides(const Shape& shape) {
  Strides strides = shape;
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

Shape permuted(const Shape& items, std::span<const int64_t> permutation) {
  Shape result;
  for (const int64_t axis : permutation) result.push_back(items[axis]);
  return result;
}

Shape broadcast_shapes(const Shape& left, const Shape& right) {
  const bool left_is_longer = left.size() >= right.size();
  Shape result = left_is_longer ? left : right;
  const Shape& shorter = left_is_longer ? right : left;
  int64_t* size = result.end() - shorter.size();
  for (const int64_t other : shorter) {
    if (*size == 1) {
      *size = other;
    } else if (other != 1 && other != *size) {
      fail(ErrorCode::kShapeMismatch, "cannot broadcast ", left, " with ", right);
    }
    ++size;
  }
  return result;
}

Strides broadcast_strides(const Shape& shape, const Shape& target) {
  Strides strides(target.size(), 0);
  int64_t stride = 1;
  for (size_t back = 1; back <= shape.size(); ++back) {
    const int64_t size = shape[shape.size() - back];
    if (back > target.size() || (size != 1 && size != target[target.size() - back])) {
      fail(ErrorCode::kShapeMismatch, "cannot broadcast ", shape, " to ", target);
    }
    if (size != 1) strides[target.size() - back] = stride;
    stride *= size;
  }
  return strides;
}

void merge_axes(Shape& shape, std::span<Strides* const> strides) {
  size_t kept = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const bool merges = kept > 0 && std::ranges::all_of(strides, [&](const Strides* list) {
                          return (*list)[kept - 1] == (*list)[axis] * shape[axis];
                        });
    if (merges) {
      shape[kept - 1] *= shape[axis];
    } else {
      shape[kept++] = shape[axis];
    }
    for (Strides* list : strides) (*list)[kept - 1] = (*list)[axis];
  }
  shape.resize(kept);
  for (Strides* list : strides) list->resize(kept);
  if (kept > 0) return;
  shape.push_back(1);
  for (Strides* list : strides) list->push_back(1);
}

int64_t offset_at(int64_t index, const Shape& shape, const Strides& strides) {
  int64_t offset = 0;
  for (size_t axis = shape.size(); index > 0 && axis-- > 0; index /= shape[axis]) {
    offset += index % shape[axis] * strides[axis];
  }
  return offset;
}

}  // namespace isonnx
