#pragma once

#include "isonnx/receipt.h"

namespace isonnx {

inline Session load_session(const ModelSource& model, const SessionOptions& options) {
  const auto* path = std::get_if<std::string>(&model);
  return path != nullptr ? Session::from_file(*path, options)
                         : Session::from_bytes(std::get<1>(model), options);
}

}  // namespace isonnx
