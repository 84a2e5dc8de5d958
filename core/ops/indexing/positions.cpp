#include "ops/indexing/positions.h"

#include <utility>

#include "ops/arguments.h"
#include "ops/shape/regions.h"

namespace isonnx {

Selection select_elements(Context& context, const Shape& data, const Tensor& indices,
                          int64_t axis) {
  const size_t index = normalize_axis(axis, data.size());
  const Shape& shape = indices.shape();
  bool fits = shape.size() == data.size();
  for (size_t i = 0; fits && i < shape.size(); ++i) fits = i == index || shape[i] <= data[i];
  if (!fits) {
    fail(ErrorCode::kShapeMismatch, "indices of shape ", shape, " do not fit ", data,
         " along axis ", axis);
  }
  Strides strides = dense_strides(data);
  const int64_t step = std::exchange(strides[index], 0);
  Tensor positions = context.host_scratch(ElementType::kInt64, shape);
  auto* position = positions.data<int64_t>();
  const int64_t length = data[index];
  const int64_t stride = strides.back();
  const auto locate = [&](const auto* given) {
    Pace pace;
    for (int64_t row = 0; row < indices.size(); row += shape.back()) {
      const int64_t base = offset_at(row, shape, strides);
      pace.in_parts(shape.back(), [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          position[row + i] = base + i * stride + normalize_index(given[row + i], length) * step;
        }
      });
    }
  };
  if (indices.type() == ElementType::kInt64) {
    locate(indices.data<int64_t>());
  } else {
    locate(indices.data<int32_t>());
  }
  return {std::move(positions), {1, element_count(data), 1}, shape};
}

Selection select_slices(Context& context, const Shape& data, const Tensor& indices,
                        int64_t batch_axes) {
  expect_least_rank(indices.shape(), 1, "indices");
  const int64_t depth = indices.shape().back();
  const Shape list = indices.shape().slice(0, indices.rank() - 1);
  const auto first = static_cast<size_t>(batch_axes);
  if (batch_axes < 0 || std::cmp_greater(batch_axes, list.size()) ||
      depth > static_cast<int64_t>(data.size()) - batch_axes ||
      list.slice(0, first) != data.slice(0, first)) {
    fail(ErrorCode::kShapeMismatch, "indices of shape ", indices.shape(), " do not fit ", data,
         " with ", batch_axes, " batch axes");
  }
  const size_t last = first + static_cast<size_t>(depth);
  const int64_t per_batch = split_at_axes(list, first, list.size()).length;
  Tensor positions = context.host_scratch(ElementType::kInt64, list);
  const auto* given = indices.data<int64_t>();
  for (const int64_t i : Paced(positions.size(), 4)) {
    int64_t position = first == 0 ? 0 : i / per_batch;
    for (size_t axis = first; axis < last; ++axis) {
      position = position * data[axis] + normalize_index(*given++, data[axis]);
    }
    positions.data<int64_t>()[i] = position;
  }
  Shape shape = list;
  shape.append(data.slice(last, data.size()));
  return {std::move(positions), split_at_axes(data, 0, last), shape};
}

MaybeSizes selection_shape(Inference& at) {
  const auto* axis = at.node.find_attribute<int64_t>("axis");
  if (axis == nullptr) return at.unknown(1);
  const Sizes* x = at.shape(0);
  if (x == nullptr) return std::nullopt;
  return with_axis_replaced(*x, *axis, at.unknown(1));
}

}  // namespace isonnx
