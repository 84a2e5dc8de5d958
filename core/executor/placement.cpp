#include "executor/placement.h"

#include <algorithm>

#include "ops/registry.h"

namespace isonnx {
namespace {

bool holds_floats(const Variable* variable) {
  return variable != nullptr && is_float(variable->type.element);
}

bool can_run_on(const Provider& provider, const Node& node) {
  const auto is_accepted = [&](const Variable* variable) {
    return variable == nullptr ||
           (variable->type.is_tensor() && provider.accepts(variable->type.element));
  };
  return operator_of(node).has(kPortable) && std::ranges::all_of(node.inputs, is_accepted) &&
         std::ranges::all_of(node.outputs, is_accepted);
}

}  // namespace

bool computes_floats(const Node& node) {
  return !operator_of(node).has(kNoArithmetic) && (std::ranges::any_of(node.inputs, holds_floats) ||
                                                   std::ranges::any_of(node.outputs, holds_floats));
}

bool belongs_on_device(const Node& node, const Provider& provider) {
  return can_run_on(provider, node) &&
         (computes_floats(node) || operator_of(node).pack != nullptr ||
          std::ranges::any_of(node.outputs, holds_floats));
}

bool Placement::place(const Node& node) {
  if (provider_ == nullptr) return false;
  const bool reads_device = std::ranges::any_of(node.inputs, [&](const Variable* input) {
    return input != nullptr && is_on_device_[input->id];
  });
  const bool on_device =
      belongs_on_device(node, *provider_) || (reads_device && can_run_on(*provider_, node));
  for (const Variable* output : node.outputs) {
    if (output != nullptr) is_on_device_[output->id] = on_device;
  }
  return on_device;
}

}  // namespace isonnx
