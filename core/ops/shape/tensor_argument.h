#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ops/context.h"

namespace isonnx {

// An attribute as a tensor of one axis, if it is a list, or as it is, if it is a tensor.
std::optional<Tensor> attribute_tensor(const Node& node, std::string_view attribute);

// A list of any length and type that older opsets give as an attribute and newer ones as an input.
class TensorArgument {
 public:
  TensorArgument(const Node& node, std::string_view attribute, size_t input)
      : fixed_(attribute_tensor(node, attribute)), input_(input) {}

  // On the host. Null if the node has neither.
  const Tensor* get(Context& context) const;

 private:
  std::optional<Tensor> fixed_;
  size_t input_;
};

}  // namespace isonnx
