#pragma once

#include "graph/model.h"

// What a caller passes to a run, against what the model declares. All failures are INVALID_INPUT.
namespace isonnx {

// Throws if a name is not one of the model's inputs.
void check_input_names(const Model& model, const NamedValues& feeds);

// The value that the graph gets for one input.
Value input_value(const ModelInput& input, const NamedValues& feeds, bool has_device);

// Throws if a name is not one of the model's outputs.
void check_output_names(const Model& model, const std::vector<std::string>& names);

}  // namespace isonnx
