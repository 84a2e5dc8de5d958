#pragma once

#include <onnx/onnx_pb.h>

#include <optional>

#include "isonnx/session.h"

namespace isonnx {

// Throws unless `number` is one of TensorProto's data types.
ElementType element_type_from(int64_t number);

// `external_data` is needed only for tensors that are stored outside the model.
Tensor read_tensor(const onnx::TensorProto& proto, const ExternalDataReader& external_data = {});
// Takes over the proto's bytes where it can, so that large weights are not held twice.
Tensor take_tensor(onnx::TensorProto& proto, const ExternalDataReader& external_data);
// A tensor that `size` bytes of raw data would fill just as they are, if the proto describes one.
std::optional<Tensor> room_for_raw_data(const onnx::TensorProto& proto, uint64_t size);
Tensor read_sparse_tensor(const onnx::SparseTensorProto& proto,
                          const ExternalDataReader& external_data);

// Sets the type, dimensions and data.
void write_tensor(const Tensor& tensor, onnx::TensorProto& proto);

}  // namespace isonnx
