#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "graph/model.h"
#include "isonnx/session.h"

namespace isonnx {

// A model that has not been specialized, as one ONNX file. Its bytes depend on the model alone.
std::vector<std::byte> export_model(const Model& model);

// The original model, unchanged but for its external data, which moves into the file.
std::vector<std::byte> resave_model(std::span<const std::byte> original,
                                    const ExternalDataReader& external_data);

}  // namespace isonnx
