#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/graph.h"

// The list attributes of ai.onnx.ml. One that is missing is empty, and `length` is checked if
// given.
namespace isonnx {

void expect_length(std::string_view attribute, size_t length, size_t expected);

std::span<const int64_t> integer_attribute(const Node& node, std::string_view name,
                                           std::optional<size_t> length = {});
// A list of floats or a tensor, under this name or with "_as_tensor" after it.
std::vector<double> real_attribute(const Node& node, std::string_view name,
                                   std::optional<size_t> length = {});

// The first of these attributes that has entries, or else that is there, as a tensor of one axis.
Tensor first_list(const Node& node, std::initializer_list<std::string_view> names);

// float32 or float64, of one axis.
Tensor tensor_of_reals(std::span<const double> values, ElementType type);

}  // namespace isonnx
