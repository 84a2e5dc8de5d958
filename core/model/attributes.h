#pragma once

#include <onnx/onnx_pb.h>

#include "graph/graph.h"
#include "isonnx/session.h"

namespace isonnx {

// Any attribute but a graph.
Attribute read_attribute(const onnx::AttributeProto& proto,
                         const ExternalDataReader& external_data);

// The value that this attribute gives to a Constant node.
Tensor read_constant(const onnx::AttributeProto& proto, const ExternalDataReader& external_data);

}  // namespace isonnx
