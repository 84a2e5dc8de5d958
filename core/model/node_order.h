#pragma once

#include <onnx/onnx_pb.h>

#include <vector>

namespace isonnx {

using NodeProtos = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

// The nodes as listed, except that each follows those whose outputs it or its subgraphs read.
// Throws if they form a cycle.
std::vector<const onnx::NodeProto*> in_running_order(const NodeProtos& nodes);

}  // namespace isonnx
