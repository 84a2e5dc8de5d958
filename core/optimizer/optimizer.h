#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "backend/kernels.h"
#include "graph/model.h"
#include "isonnx/session.h"

namespace isonnx {

// Where the model will run.
struct OptimizerTarget {
  Kernels& host;
  std::function<const WeightLayout&(const Node&)> layout_for;
  bool on_device;
};

// The names that SessionOptions::disabled_passes takes.
std::span<const std::string_view> pass_names();

// Both add what their passes did to `report`, and throw if a disabled pass does not exist.

// The result is standard ONNX, and the same on every target.
void simplify(Model& model, const SessionOptions& options, std::vector<PassReport>& report);
// The result is lowered, and may hold internal operators and attributes, and packed weights.
void specialize(Model& model, const SessionOptions& options, const OptimizerTarget& target,
                std::vector<PassReport>& report);

}  // namespace isonnx
