#pragma once

#include <onnx/onnx_pb.h>

#include <cstddef>
#include <span>
#include <string>

// These throw an error that says what the bytes are, if they are no ONNX model.
namespace isonnx {

onnx::ModelProto parse_model(std::span<const std::byte> bytes);
onnx::ModelProto parse_model_file(const std::string& path);

}  // namespace isonnx
