#pragma once

#include <onnx/onnx_pb.h>

#include "isonnx/session.h"

namespace isonnx {

// Moves the data of all tensors that are stored outside the model into it.
void embed_external_data(onnx::ModelProto& model, const ExternalDataReader& reader);

}  // namespace isonnx
