#pragma once

#include <memory>
#include <string>

#include "backend/provider.h"
#include "base/function_ref.h"
#include "isonnx/session.h"

namespace isonnx {

// Loads libisonnx_<name>.so from beside this code, or else from the system's library path.
// Throws DEVICE_UNAVAILABLE with the cause.
std::shared_ptr<Provider> open_provider(const std::string& name, Numerics numerics);

// Calls `load` with each of the options' providers, null for the CPU, until one is available and
// has room for the model. `report` names that provider, and says why the earlier ones were skipped.
void load_on_first_provider(
    const SessionOptions& options,
    FunctionRef<void(std::shared_ptr<Provider> provider, SessionReport report)> load);

}  // namespace isonnx
