#pragma once

#include <string>

#include "graph/model.h"

namespace isonnx {

// Sentences on what later numerics versions corrected in this model, each with the first place that
// it applies to. Empty if the model has no such place.
std::string corrections_since(int numerics_version, Model& model);

}  // namespace isonnx
