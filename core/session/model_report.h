#pragma once

#include "graph/model.h"
#include "isonnx/session.h"

namespace isonnx {

// Fills in what the report says about the model itself, before it is optimized.
void describe_model(Model& model, SessionReport& report);

}  // namespace isonnx
