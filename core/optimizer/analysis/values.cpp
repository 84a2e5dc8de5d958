// Follows sizes through the small integer tensors in which models compute shapes.
#include <algorithm>
#include <utility>

#include "optimizer/analysis/inference.h"
#include "optimizer/analysis/operator_kinds.h"

namespace isonnx::optimizer {
namespace {

std::optional<Sizes> measured(const Node& node, Analysis& analysis) {
  const Sizes* x = analysis.input_shape(node, 0);
  if (x == nullptr) return std::nullopt;
  if (node.is("Shape")) {
    const auto [first, last] = reported_axes(node, x->size());
    return Sizes(x->data() + first, x->data() + last);
  }
  const std::optional<std::vector<int64_t>> dimensions = numbers_of(*x);
  return Sizes{dimensions ? Size{element_count(*dimensions)} : analysis.new_dimension()};
}

std::optional<Sizes> concatenated(const Node& node, Analysis& analysis) {
  Sizes result;
  for (const Variable* input : node.inputs) {
    const std::optional<Sizes> part = symbolic_list(input, analysis);
    if (!part || result.size() > Analysis::kMaxValues) return std::nullopt;
    result.insert(result.end(), part->begin(), part->end());
  }
  return result;
}

std::optional<Sizes> gathered(const Node& node, const Sizes& x, Analysis& analysis) {
  const Sizes* indices = analysis.values(node.inputs[1]);
  if (indices == nullptr) return std::nullopt;
  Sizes result;
  for (const Size& index : *indices) {
    if (!index.known()) return std::nullopt;
    result.push_back(x[normalize_axis(index.value, x.size())]);
  }
  return result;
}

std::optional<Sizes> sliced(const Node& node, const Sizes& x, Analysis& analysis) {
  const std::optional<std::vector<SliceAxis>> cuts = slice_axes(node, 1, analysis);
  if (!cuts || cuts->size() != 1 || cuts->front().step != 1) return std::nullopt;
  const auto [first, last] = cuts->front().within(std::ssize(x));
  return Sizes(x.data() + first, x.data() + last);
}

Sizes converted(Sizes x, ElementType type, Analysis& analysis) {
  for (Size& size : x) {
    if (type == ElementType::kInt64) continue;
    if (!size.known()) {
      size = analysis.new_integer();
    } else if (type == ElementType::kBool) {
      size.value = size.value != 0 ? 1 : 0;
    } else {
      size.value = static_cast<int32_t>(size.value);
    }
  }
  return x;
}

Size equal(const Size& left, const Size& right, Analysis& analysis) {
  if (left == right) return {1};
  const auto differ_in_sign = [](const Size& number, const Size& size) {
    return number.known() && number.value < 0 && !size.may_be_negative;
  };
  const bool differ =
      (left.known() && right.known()) || differ_in_sign(left, right) || differ_in_sign(right, left);
  return differ ? Size{0} : analysis.new_integer();
}

// Equal and Where, which exporters use to replace a -1 in a shape.
std::optional<Sizes> compared_or_selected(const Node& node, Analysis& analysis) {
  std::vector<const Sizes*> operands;
  size_t count = 1;
  for (const Variable* input : node.inputs) {
    const Sizes* values = analysis.values(input);
    if (values == nullptr || values->empty()) return std::nullopt;
    if (count > 1 && values->size() > 1 && values->size() != count) return std::nullopt;
    count = std::max(count, values->size());
    operands.push_back(values);
  }
  Sizes result;
  for (size_t i = 0; i < count; ++i) {
    const auto at = [&](size_t input) { return (*operands[input])[i % operands[input]->size()]; };
    if (node.is("Equal")) {
      result.push_back(equal(at(0), at(1), analysis));
    } else {
      result.push_back(at(0).known() ? at(at(0).is(0) ? 2 : 1) : analysis.new_integer());
    }
  }
  return result;
}

}  // namespace

std::optional<Sizes> symbolic_list(const Variable* list, Analysis& analysis) {
  const Sizes* shape = analysis.shape(list);
  if (shape == nullptr || shape->size() != 1) return std::nullopt;
  if (const Sizes* values = analysis.values(list)) return *values;
  const Size length = shape->front();
  if (!length.known() || std::cmp_greater(length.value, Analysis::kMaxValues)) return std::nullopt;
  Sizes items(static_cast<size_t>(length.value));
  for (Size& item : items) item = analysis.new_integer();
  return items;
}

std::optional<Sizes> infer_values(const Node& node, Analysis& analysis) {
  if (is_one_of(node, {"Shape", "Size"})) return measured(node, analysis);
  if (node.is("Concat")) return concatenated(node, analysis);
  const Sizes* x = node.has_input(0) ? analysis.values(node.inputs[0]) : nullptr;
  if (x == nullptr) return std::nullopt;
  if (is_view(node) || node.is("Identity")) return *x;
  if (node.is("Gather")) return gathered(node, *x, analysis);
  if (node.is("Slice")) return sliced(node, *x, analysis);
  if (node.is("Cast")) return converted(*x, node.output_type(0), analysis);
  if (is_one_of(node, {"Equal", "Where"}) && broadcasts_inputs(node)) {
    return compared_or_selected(node, analysis);
  }
  return std::nullopt;
}

}  // namespace isonnx::optimizer
