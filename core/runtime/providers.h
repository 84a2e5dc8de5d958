#pragma once

#include <memory>

#include "isonnx/session.h"
#include "runtime/provider.h"

namespace isonnx {

// The first of the options' providers that is available; null for the CPU. Notes the choice in
// `report`, and throws if there is none.
std::shared_ptr<Provider> choose_provider(const SessionOptions& options, SessionReport& report);

}  // namespace isonnx
