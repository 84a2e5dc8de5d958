#pragma once

#include <cstdint>

#include "graph/model.h"
#include "isonnx/session.h"

namespace isonnx {

// Whether the model multiplies dequantized values, and has no integer product yet.
bool multiplies_dequantized_values(Model& model);

// Puts ONNX's own integer operators in the place of products between quantize and dequantize pairs.
// Unlike the optimizer's passes, it changes the results. Returns how many products it replaced.
int64_t convert_products(Model& model, Numerics numerics);

}  // namespace isonnx
