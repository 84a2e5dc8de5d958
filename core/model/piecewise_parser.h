#pragma once

#include <onnx/onnx_pb.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>

#include "base/function_ref.h"
#include "isonnx/tensor.h"

namespace isonnx {

using WeightsByProto = std::map<const onnx::TensorProto*, Tensor>;

// The main graph's large initializers have their data in `weights`, not in their protos.
struct ParsedModel {
  std::unique_ptr<onnx::ModelProto> proto;
  WeightsByProto weights;
};

using ByteReader = FunctionRef<void(uint64_t offset, std::span<std::byte> destination)>;

// Reads large weights straight into their tensors, and leaves all that lies between them to
// protobuf. Nothing if the bytes are no message.
std::optional<ParsedModel> parse_piecewise(ByteReader read, int size);

}  // namespace isonnx
