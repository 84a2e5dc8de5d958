#include "ops/ml/lists.h"

#include <algorithm>

#include "ops/arguments.h"
#include "ops/shape/tensor_argument.h"

namespace isonnx {

void expect_length(std::string_view attribute, size_t length, size_t expected) {
  if (length != expected) {
    fail(ErrorCode::kInvalidModel, "attribute '", attribute, "' has ", length,
         " entries, but needs ", expected);
  }
}

std::span<const int64_t> integer_attribute(const Node& node, std::string_view name,
                                           std::optional<size_t> length) {
  std::span<const int64_t> values;
  if (const auto* list = node.find_attribute<std::vector<int64_t>>(name)) values = *list;
  if (length) expect_length(name, values.size(), *length);
  return values;
}

std::vector<double> real_attribute(const Node& node, std::string_view name,
                                   std::optional<size_t> length) {
  std::optional<Tensor> list = attribute_tensor(node, text_of(name, "_as_tensor"));
  if (!list) list = attribute_tensor(node, name);
  std::vector<double> values;
  for (int64_t i = 0; list && i < list->size(); ++i) values.push_back(real_at(*list, i));
  if (length) expect_length(name, values.size(), *length);
  return values;
}

Tensor first_list(const Node& node, std::initializer_list<std::string_view> names) {
  std::optional<Tensor> found;
  std::string spelled;
  for (const std::string_view name : names) {
    std::optional<Tensor> list = attribute_tensor(node, name);
    if (list && (!found || found->size() == 0)) found = std::move(list);
    spelled += text_of(spelled.empty() ? "'" : " or '", name, "'");
  }
  if (!found) fail(ErrorCode::kInvalidModel, "attribute ", spelled, " is missing");
  return found->reshaped({found->size()});
}

Tensor tensor_of_reals(std::span<const double> values, ElementType type) {
  Tensor tensor(type, {std::ssize(values)});
  if (type == ElementType::kFloat64) {
    std::ranges::copy(values, tensor.data<double>());
  } else {
    std::ranges::transform(values, tensor.data<float>(),
                           [](double value) { return static_cast<float>(value); });
  }
  return tensor;
}

}  // namespace isonnx
