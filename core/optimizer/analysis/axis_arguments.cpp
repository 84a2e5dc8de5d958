// The axes that nodes name, for the analysis and the passes alike.
#include <algorithm>
#include <numeric>

#include "optimizer/analysis/inference.h"

namespace isonnx::optimizer {

using Numbers = std::vector<int64_t>;

Range reported_axes(const Node& shape_node, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  const SliceAxis cut{0, shape_node.attribute_or<int64_t>("start", 0),
                      shape_node.attribute_or<int64_t>("end", count), 1};
  return cut.within(count);
}

Range SliceAxis::within(int64_t length) const {
  const auto place = [length](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + length : index, 0, length);
  };
  return {place(start), std::max(place(start), place(end))};
}

std::optional<std::vector<SliceAxis>> slice_axes(const Node& node, size_t rank,
                                                 Analysis& analysis) {
  const std::optional<Numbers> starts = analysis.list(node, "starts", 1);
  const std::optional<Numbers> ends = analysis.list(node, "ends", 2);
  std::optional<Numbers> given_axes = analysis.list(node, "axes", 3);
  std::optional<Numbers> steps = analysis.list(node, "steps", 4);
  if (!starts || !ends || !given_axes || !steps) return std::nullopt;
  const size_t count = starts->size();
  if (node.find("axes") == nullptr && !node.has_input(3)) {
    given_axes->resize(count);
    std::iota(given_axes->begin(), given_axes->end(), 0);
  }
  if (!node.has_input(4)) steps->assign(count, 1);
  const std::optional<Axes> axes = valid_axes(*given_axes, rank);
  if (!axes || axes->size() != count || ends->size() != count || steps->size() != count) {
    return std::nullopt;
  }
  std::vector<SliceAxis> cuts(count);
  for (size_t i = 0; i < count; ++i) cuts[i] = {(*axes)[i], (*starts)[i], (*ends)[i], (*steps)[i]};
  return cuts;
}

std::optional<Axes> permutation_of(const Node& transpose, Analysis& analysis) {
  const Sizes* x = analysis.input_shape(transpose, 0);
  if (const Numbers* given = transpose.find_attribute<Numbers>("perm")) {
    if (x != nullptr && x->size() != given->size()) return std::nullopt;
    if (std::ranges::any_of(*given, [](int64_t axis) { return axis < 0; })) return std::nullopt;
    return valid_axes(*given, given->size());
  }
  if (x == nullptr) return std::nullopt;
  Axes reversed;
  for (int64_t axis = std::ssize(*x); axis-- > 0;) reversed.push_back(axis);
  return reversed;
}

std::optional<Axes> reduced_axes(const Node& node, size_t rank, Analysis& analysis) {
  if (const auto* axis = node.find_attribute<int64_t>("axis")) return valid_axes({axis, 1}, rank);
  std::optional<Numbers> axes = analysis.list(node, "axes", 1);
  if (!axes) return std::nullopt;
  if (axes->empty() && !node.flag("noop_with_empty_axes")) {
    axes->resize(rank);
    std::iota(axes->begin(), axes->end(), 0);
  }
  return valid_axes(*axes, rank);
}

}  // namespace isonnx::optimizer
