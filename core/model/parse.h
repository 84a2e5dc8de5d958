#pragma once

#include <onnx/onnx_pb.h>

#include <cstddef>
#include <span>
#include <string>

#include "model/piecewise_parser.h"

// These throw an error that says what the bytes are, if they are no ONNX model.
namespace isonnx {

onnx::ModelProto parse_model(std::span<const std::byte> bytes);

ParsedModel parse_for_import(std::span<const std::byte> bytes);
ParsedModel parse_file_for_import(const std::string& path);

}  // namespace isonnx
