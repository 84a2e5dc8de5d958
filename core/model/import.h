#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "graph/model.h"
#include "isonnx/session.h"

namespace isonnx {

// Parses and checks a model, inlines its functions and infers its types.
// Of the options, they read `external_data` and `free_dimensions`.
Model import_model(std::span<const std::byte> bytes, const SessionOptions& options);
Model import_model_file(const std::string& path, const SessionOptions& options);

}  // namespace isonnx
