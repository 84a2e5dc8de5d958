#pragma once

#include <string_view>
#include <vector>

#include "ops/definition.h"

namespace isonnx {

// Null if there is no definition for that version.
const OperatorDef* find_operator(std::string_view domain, std::string_view op_type, int version);
const OperatorDef& operator_of(const Node& node);

const std::vector<const OperatorDef*>& all_operators();

// Finds the facts of the node's outputs. The nodes before it, and its subgraphs, have been seen.
void infer_facts(const Node& node, Analysis& analysis);

// Whether the node, or one inside it, may draw random numbers.
bool is_random(const Node& node);

}  // namespace isonnx
