#pragma once

#include <initializer_list>
#include <string_view>

#include "graph/graph.h"

namespace isonnx::optimizer {

bool is_one_of(const Node& node, std::initializer_list<std::string_view> onnx_op_types);

// Each output element depends only on the input's at the same place.
bool maps_elements(const Node& node);
// Each output element depends on those of all inputs, which broadcast by NumPy's rule.
bool broadcasts_inputs(const Node& node);
// Gives the first input's elements, in their order, under some shape.
bool is_view(const Node& node);
bool is_block_matmul(const Node& node);  // MatMulNBits
bool is_reduction(const Node& node);
bool is_convolution(const Node& node);
bool is_window_pooling(const Node& node);
bool is_global_pooling(const Node& node);

// Whether the node, or one inside it, may draw random numbers.
bool is_random(const Node& node);

}  // namespace isonnx::optimizer
