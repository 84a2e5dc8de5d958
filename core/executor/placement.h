#pragma once

#include <vector>

#include "backend/provider.h"
#include "graph/model.h"

namespace isonnx {

// Whether the node runs on the provider wherever its inputs are. Weights are packed for that.
bool belongs_on_device(const Node& node, const Provider& provider);

// Decides where nodes run, which changes no bits. Float work goes to the device, and other work
// follows its inputs, so that arithmetic on shapes stays on the host.
class Placement {
 public:
  Placement(const Model& model, const Provider* provider)
      : provider_(provider), is_on_device_(model.variables.size()) {}

  // Whether the node runs on the device. Its producers must have been placed.
  bool place(const Node& node);

 private:
  const Provider* provider_;
  std::vector<bool> is_on_device_;
};

bool computes_floats(const Node& node);

}  // namespace isonnx
