#include "ops/shape/tensor_argument.h"

#include <string>
#include <vector>

namespace isonnx {
namespace {

template <typename T>
Tensor tensor_of(const std::vector<T>& list) {
  return Tensor::copy_of<T>({static_cast<int64_t>(list.size())}, std::span<const T>(list));
}

}  // namespace

std::optional<Tensor> attribute_tensor(const Node& node, std::string_view attribute) {
  const Attribute* value = node.find(attribute);
  if (const auto* list = std::get_if<std::vector<int64_t>>(value)) return tensor_of(*list);
  if (const auto* list = std::get_if<std::vector<float>>(value)) return tensor_of(*list);
  if (const auto* list = std::get_if<std::vector<std::string>>(value)) return tensor_of(*list);
  if (const auto* tensor = std::get_if<Tensor>(value)) return *tensor;
  return std::nullopt;
}

const Tensor* TensorArgument::get(Context& context) const {
  if (fixed_) return &*fixed_;
  return context.has_input(input_) ? &context.host_input(input_) : nullptr;
}

}  // namespace isonnx
