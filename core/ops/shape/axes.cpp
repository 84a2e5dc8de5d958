#include "ops/shape/axes.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

namespace isonnx {

Axes stored_axes(const std::optional<Axes>& listed, size_t rank, bool channels_last) {
  Axes axes = listed ? normalize_axes(*listed, rank) : axis_range(0, rank);
  for (int64_t& axis : axes) {
    if (channels_last && axis > 0) axis = axis == 1 ? static_cast<int64_t>(rank) - 1 : axis - 1;
  }
  return axes;
}

Axes ReportedAxes::of_rank(size_t rank) const {
  const auto place = [count = static_cast<int64_t>(rank)](int64_t axis) {
    return static_cast<size_t>(std::clamp<int64_t>(axis < 0 ? axis + count : axis, 0, count));
  };
  return axis_range(place(start_), place(end_));
}

void ReportedAxes::write_output(Context& context, const Shape& shape) const {
  const Shape sizes = permuted(shape, of_rank(shape.size()));
  std::ranges::copy(sizes, context.output(0, {std::ssize(sizes)}).data<int64_t>());
}

std::optional<Axes> permutation_of(const Node& transpose, Analysis& analysis) {
  const Sizes* x = analysis.input_shape(transpose, 0);
  if (const auto* given = transpose.find_attribute<std::vector<int64_t>>("perm")) {
    if (x != nullptr && x->size() != given->size()) return std::nullopt;
    if (std::ranges::any_of(*given, [](int64_t axis) { return axis < 0; })) return std::nullopt;
    return valid_axes(*given, given->size());
  }
  if (x == nullptr) return std::nullopt;
  Axes reversed;
  for (int64_t axis = std::ssize(*x); axis-- > 0;) reversed.push_back(axis);
  return reversed;
}

}  // namespace isonnx
