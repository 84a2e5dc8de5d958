#include "ops/shape/regions.h"

#include <algorithm>
#include <string>
#include <utility>

#include "ops/tensor_work.h"

namespace isonnx {
namespace {

bool is_contiguous(const Shape& shape, const Strides& strides) {
  int64_t expected = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

ptrdiff_t byte_offset(const Tensor& tensor, int64_t element) {
  return static_cast<ptrdiff_t>(element) * static_cast<ptrdiff_t>(size_of(tensor.type()));
}

}  // namespace

void copy_region(Kernels& kernels, const Shape& shape, const Tensor& source, const Region& from,
                 Tensor& target, const Region& to) {
  if (element_count(shape) == 0) return;
  kernels.copy({source.type(), shape, source.data<char>() + byte_offset(source, from.offset),
                from.strides, target.data<char>() + byte_offset(target, to.offset), to.strides});
}

void fill_region(Kernels& kernels, const Shape& shape, const Tensor& element, Tensor& target,
                 const Region& to) {
  copy_region(kernels, shape, element, {0, Strides(shape.size(), 0)}, target, to);
}

Tensor extracted(Context& context, const Tensor& source, const Shape& shape, const Region& from) {
  if (element_count(shape) == 0) return source.part(0, shape);
  if (is_contiguous(shape, from.strides)) return source.part(from.offset, shape);
  Tensor result = context.scratch(source.type(), shape);
  copy_region(context.kernels(), shape, source, from, result, Region::dense(shape));
  return result;
}

Tensor extracted(Context& context, const Tensor& source, size_t axis, int64_t first,
                 int64_t count) {
  Shape shape = source.shape();
  shape[axis] = count;
  return extracted(context, source, shape, Region::dense(source.shape()).advanced(axis, first));
}

Tensor concatenated(Context& context, size_t count, FunctionRef<Tensor(size_t index)> part_at,
                    int64_t axis, bool starts_with_input) {
  Tensor first = part_at(0);
  const size_t index = normalize_axis(axis, first.rank());
  Shape shape = first.shape();
  Pace pace;
  for (size_t i = 1; i < count; ++i) {
    pace(32);
    const Shape other = part_at(i).shape();
    Shape expected = first.shape();
    if (other.size() == shape.size()) expected[index] = other[index];
    if (other != expected) {
      fail(ErrorCode::kShapeMismatch, "cannot join ", first.shape(), " and ", other, " along axis ",
           axis);
    }
    shape[index] = checked_add(shape[index], other[index]);
  }
  if (shape == first.shape()) return first;

  const AxisSplit split = split_at_axes(shape, index, index + 1);
  const ElementType type = first.type();
  const int64_t first_size = std::exchange(first, {}).size();
  const std::optional<Tensor> extended =
      starts_with_input && split.outer == 1 ? context.extended_input(shape) : std::nullopt;
  Tensor result = extended ? *extended : context.scratch(type, shape);
  Region to{extended ? first_size : 0, {split.length * split.inner, 1}};
  for (size_t i = extended ? 1 : 0; i < count; ++i) {
    const Tensor part = part_at(i);
    const int64_t width = part.shape()[index] * split.inner;
    copy_region(context.kernels(), {split.outer, width}, part, {0, {width, 1}}, result, to);
    to.offset += width;
  }
  return result;
}

Tensor repeated(Context& context, const Tensor& source, const Shape& counts, Repeat repeat) {
  // The walk alternates between runs of the source's axes and counts, which have no stride.
  // Axes that do not fit into it are left for another pass.
  Shape walk;
  Strides strides;
  size_t walked = 0;
  const auto walk_up_to = [&](size_t end) {
    const AxisSplit split = split_at_axes(source.shape(), walked, end);
    walk.push_back(split.length);
    strides.push_back(split.inner);
    walked = end;
  };
  Shape shape = source.shape();
  Shape remaining = counts;
  for (size_t axis = 0; axis < shape.size() && walk.size() + 3 <= kMaxRank; ++axis) {
    if (counts[axis] == 1) continue;
    walk_up_to(repeat == Repeat::kWhole ? axis : axis + 1);
    walk.push_back(counts[axis]);
    strides.push_back(0);
    shape[axis] = checked_multiply(shape[axis], std::exchange(remaining[axis], 1));
  }
  if (walk.empty()) return source;
  walk_up_to(shape.size());
  return repeated(context, extracted(context, source, walk, {0, strides}).reshaped(shape),
                  remaining, repeat);
}

Tensor gathered(Context& context, const Tensor& source, const AxisSplit& split,
                const Tensor& positions, const Shape& result_shape) {
  Tensor result = context.scratch(source.type(), result_shape);
  if (result.size() == 0) return result;
  const Tensor table = context.for_kernels(positions);
  context.kernels().gather({source.type(), split, source.data(), table.type(), table.data(),
                            table.size(), result.data()});
  return result;
}

Tensor with_parts_apart(const Tensor& tensor) {
  if (!is_complex(tensor.type())) return tensor;
  Shape shape = tensor.shape();
  shape.push_back(2);
  const bool wide = tensor.type() == ElementType::kComplex128;
  return {wide ? ElementType::kFloat64 : ElementType::kFloat32, shape, tensor.storage(),
          tensor.location()};
}

Tensor with_parts_joined(const Tensor& tensor, ElementType type) {
  if (!is_complex(type)) return tensor;
  return {type, tensor.shape().slice(0, tensor.rank() - 1), tensor.storage(), tensor.location()};
}

Tensor element_of(Context& context, ElementType type, double number) {
  Tensor element = context.scratch(type, {});
  if (type == ElementType::kString) {
    element.data<std::string>()->clear();
  } else {
    Tensor parts = with_parts_apart(element);
    if (is_complex(type)) fill(context.kernels(), parts, 0);
    Tensor real = parts.part(0, {});
    fill(context.kernels(), real, number);
  }
  return element;
}

}  // namespace isonnx
