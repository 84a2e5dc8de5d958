#pragma once

#include <onnx/onnx_pb.h>

namespace isonnx::fuzz {

// Changes a few attributes, tensors or edges, so that the model most likely still loads.
void mutate(onnx::ModelProto& model, unsigned seed);

}  // namespace isonnx::fuzz
