#pragma once

#include "isonnx/receipt.h"
#include "model/import.h"

namespace isonnx {

inline Session load_session(const ModelSource& model, const SessionOptions& options) {
  const auto* path = std::get_if<std::string>(&model);
  return path != nullptr ? Session::from_file(*path, options)
                         : Session::from_bytes(std::get<1>(model), options);
}

inline Model import_source(const ModelSource& model, const SessionOptions& options) {
  const auto* path = std::get_if<std::string>(&model);
  return path != nullptr ? import_model_file(*path, options)
                         : import_model(std::get<1>(model), options);
}

}  // namespace isonnx
