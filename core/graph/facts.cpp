#include "graph/facts.h"

#include <algorithm>
#include <utility>
#include "base/elements.h"

namespace isonnx {
namespace {

bool has_tracked_values(ElementType type) {
  return type == ElementType::kInt64 || type == ElementType::kInt32 || type == ElementType::kBool;
}

Facts facts_of_constant(const Tensor& tensor) {
  Facts facts{sizes_of(tensor.shape()), std::nullopt};
  if (has_tracked_values(tensor.type()) && tensor.rank() <= 1 &&
      std::cmp_less_equal(tensor.size(), Analysis::kMaxValues)) {
    facts.values.emplace();
    for (int64_t i = 0; i < tensor.size(); ++i) facts.values->push_back({integer_at(tensor, i)});
  }
  return facts;
}

bool is_possible(const Sizes& shape) {
  return shape.size() <= kMaxRank && std::ranges::none_of(shape, [](const Size& size) {
           return size.known() && size.value < 0;
         });
}

bool values_fit(const Facts& facts) {
  if (!facts.shape || facts.shape->size() > 1) return false;
  const Size count = facts.shape->empty() ? Size{1} : facts.shape->front();
  return facts.values->size() <= Analysis::kMaxValues &&
         count.is(static_cast<int64_t>(facts.values->size()));
}

}  // namespace

Sizes sizes_of(std::span<const int64_t> numbers) {
  Sizes sizes;
  for (const int64_t number : numbers) sizes.push_back({number});
  return sizes;
}

Sizes rearranged(const Sizes& sizes, std::span<const int64_t> permutation) {
  Sizes result;
  for (const int64_t axis : permutation)
    result.push_back(sizes[normalize_axis(axis, sizes.size())]);
  return result;
}

std::optional<std::vector<int64_t>> numbers_of(const Sizes& sizes) {
  std::vector<int64_t> numbers;
  for (const Size& size : sizes) {
    if (!size.known()) return std::nullopt;
    numbers.push_back(size.value);
  }
  return numbers;
}

std::optional<Axes> valid_axes(std::span<const int64_t> axes, size_t rank) {
  if (rank > kMaxRank) return std::nullopt;
  const auto count = static_cast<int64_t>(rank);
  Axes result;
  for (const int64_t axis : axes) {
    const int64_t index = axis < 0 ? axis + count : axis;
    if (index < 0 || index >= count || std::ranges::count(result, index) > 0) return std::nullopt;
    result.push_back(index);
  }
  return result;
}

void Analysis::declare(const Variable* variable, const ModelInput& input) {
  const ValueInfo& info = input.info;
  if (!info.shape || !info.type.is_tensor() || info.shape->size() > kMaxRank) return;
  // A run may feed a scalar as a vector of one element.
  if (info.shape->empty()) return;
  Sizes shape;
  for (const Dimension& dimension : *info.shape) {
    shape.push_back(dimension.size >= 0 ? Size{dimension.size} : new_dimension());
  }
  // No run checks that a default has the declared shape.
  const auto allows = [](Size size, int64_t actual) { return !size.known() || size.is(actual); };
  if (!input.default_value || std::ranges::equal(shape, input.default_value->shape(), allows)) {
    facts_of(variable).shape = std::move(shape);
  }
}

void Analysis::record(const Variable* variable, Facts facts) {
  if (!variable->type.is_tensor()) return;
  if (facts.shape && !is_possible(*facts.shape)) facts.shape.reset();
  if (facts.values && !(has_tracked_values(variable->type.element) && values_fit(facts))) {
    facts.values.reset();
  }
  facts_of(variable) = std::move(facts);
}

const Sizes* Analysis::shape(const Variable* variable) {
  if (variable == nullptr) return nullptr;
  const std::optional<Sizes>& shape = facts_of(variable).shape;
  return shape ? &*shape : nullptr;
}

const Sizes* Analysis::values(const Variable* variable) {
  if (variable == nullptr) return nullptr;
  const std::optional<Sizes>& values = facts_of(variable).values;
  return values ? &*values : nullptr;
}

bool Analysis::have_same_shape(const Variable* left, const Variable* right) {
  const Sizes* left_shape = shape(left);
  const Sizes* right_shape = shape(right);
  return left_shape != nullptr && right_shape != nullptr && *left_shape == *right_shape;
}

std::optional<std::vector<int64_t>> Analysis::list(const Node& node, std::string_view attribute,
                                                   size_t input) {
  if (const auto* fixed = node.find_attribute<std::vector<int64_t>>(attribute)) return *fixed;
  if (!node.has_input(input)) return std::vector<int64_t>();
  const Sizes* given = values(node.inputs[input]);
  return given != nullptr ? numbers_of(*given) : std::nullopt;
}

MaybeSizes Analysis::symbolic_list(const Variable* list) {
  const Sizes* extent = shape(list);
  if (extent == nullptr || extent->size() != 1) return std::nullopt;
  if (const Sizes* known = values(list)) return *known;
  const Size length = extent->front();
  if (!length.known() || std::cmp_greater(length.value, kMaxValues)) return std::nullopt;
  Sizes items(static_cast<size_t>(length.value));
  for (Size& item : items) item = new_integer();
  return items;
}

Sizes Analysis::new_shape(size_t rank) {
  Sizes shape(rank);
  for (Size& size : shape) size = new_dimension();
  return shape;
}

Facts& Analysis::facts_of(const Variable* variable) {
  if (variable->id >= entries_.size()) entries_.resize(variable->id + 1);
  Entry& entry = entries_[variable->id];
  if (variable->constant && !entry.is_from_constant) {
    entry = {facts_of_constant(*variable->constant), true};
  }
  return entry.facts;
}

}  // namespace isonnx
