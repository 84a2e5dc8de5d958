#pragma once

#include <onnx/onnx_pb.h>

#include <optional>
#include <vector>

#include "isonnx/value.h"

namespace isonnx {

// Throws if the type is incomplete, or nests in a way that no operator takes.
ValueType value_type_from(const onnx::TypeProto& proto);
// Without a shape.
onnx::TypeProto type_proto_of(const ValueType& type);

// Of a tensor, or of the tensors in a sequence or an optional.
std::optional<std::vector<Dimension>> declared_shape(const onnx::TypeProto& proto);

// Whether the types differ at most in being optional.
bool same_content(const ValueType& left, const ValueType& right);

}  // namespace isonnx
