#include "ops/definition.h"

#include <optional>
#include <string_view>
#include <vector>

namespace isonnx {

std::optional<Axes> AxisMap::named(const Node& node, size_t rank, Analysis& analysis) const {
  if (kind == Kind::kUnknown) return std::nullopt;
  if (find != nullptr) return find(node, rank, analysis);
  if (attribute == nullptr) return Axes();
  const auto* axis = node.find_attribute<int64_t>(attribute);
  return axis != nullptr ? valid_axes({axis, 1}, rank) : std::nullopt;
}

void AxisMap::rename(Node& node, const Axes& axes) const {
  if (attribute == nullptr) return;
  if (std::string_view(attribute) != "axis") {
    node.attributes[attribute] = std::vector<int64_t>(axes.begin(), axes.end());
  } else if (!axes.empty()) {
    node.attributes[attribute] = axes[0];
  }
}

std::optional<size_t> if_shape_stays(const Node& node, Analysis& analysis) {
  const bool stays =
      node.outputs.size() == 1 && analysis.have_same_shape(node.inputs[0], node.outputs[0]);
  return stays ? std::optional<size_t>(0) : std::nullopt;
}

}  // namespace isonnx
