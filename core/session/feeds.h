#pragma once

#include "graph/model.h"

// What a caller passes to a run, against what the model declares. All failures are INVALID_INPUT.
namespace isonnx {

// Throws if a name is not one of the model's inputs.
void check_input_names(const Model& model, const NamedValues& feeds);

// The value that the graph gets for one input.
Value input_value(const ModelInput& input, const NamedValues& feeds, bool has_device);

// The outputs that a run is asked for.
class OutputChoice {
 public:
  // No names stand for all. Throws if a name is not one of the model's outputs.
  OutputChoice(const Model& model, const std::vector<std::string>& names);

  bool has(size_t index) const { return is_chosen_.empty() || is_chosen_[index]; }

 private:
  std::vector<bool> is_chosen_;
};

}  // namespace isonnx
