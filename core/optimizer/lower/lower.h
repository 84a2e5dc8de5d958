#pragma once

#include <string>

#include "graph/model.h"

namespace isonnx {

Node cast_node(const std::string& name, Variable* from, Variable* to);

// Puts standard nodes in the place of each operator that is defined by them.
void expand_quantized(Model& model);
// Puts casts around each operator that must not see float16 or bfloat16.
void widen_half_precision(Model& model);

// Leaves only nodes that can be planned. Every model goes through this, optimized or not.
inline void lower(Model& model) {
  expand_quantized(model);
  widen_half_precision(model);
}

}  // namespace isonnx
