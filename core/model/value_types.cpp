#include "model/value_types.h"

#include "base/fail.h"
#include "model/tensor_proto.h"

namespace isonnx {

ValueType value_type_from(const onnx::TypeProto& proto) {
  ValueType type;
  const onnx::TypeProto* inner = &proto;
  if (inner->has_optional_type()) {
    type.optional = true;
    inner = &inner->optional_type().elem_type();
  }
  if (inner->has_sequence_type()) {
    type.kind = ValueKind::kSequence;
    inner = &inner->sequence_type().elem_type();
  }
  if (inner->has_map_type()) {
    type.kind = type.kind == ValueKind::kSequence ? ValueKind::kSequenceOfMaps : ValueKind::kMap;
    type.key = element_type_from(inner->map_type().key_type());
    inner = &inner->map_type().value_type();
  }
  if (inner->value_case() == onnx::TypeProto::VALUE_NOT_SET) {
    fail(ErrorCode::kInvalidModel, "the type is missing");
  }
  if (!inner->has_tensor_type()) {
    fail(ErrorCode::kUnsupported, "sparse values and nested containers are not supported");
  }
  type.element = element_type_from(inner->tensor_type().elem_type());
  return type;
}

onnx::TypeProto type_proto_of(const ValueType& type) {
  onnx::TypeProto proto;
  onnx::TypeProto* inner = &proto;
  if (type.optional) inner = inner->mutable_optional_type()->mutable_elem_type();
  if (type.kind == ValueKind::kSequence || type.kind == ValueKind::kSequenceOfMaps) {
    inner = inner->mutable_sequence_type()->mutable_elem_type();
  }
  if (type.kind == ValueKind::kMap || type.kind == ValueKind::kSequenceOfMaps) {
    inner->mutable_map_type()->set_key_type(static_cast<int32_t>(type.key));
    inner = inner->mutable_map_type()->mutable_value_type();
  }
  inner->mutable_tensor_type()->set_elem_type(static_cast<int32_t>(type.element));
  return proto;
}

std::optional<std::vector<Dimension>> declared_shape(const onnx::TypeProto& proto) {
  if (proto.has_optional_type()) return declared_shape(proto.optional_type().elem_type());
  if (proto.has_sequence_type()) return declared_shape(proto.sequence_type().elem_type());
  if (!proto.tensor_type().has_shape()) return std::nullopt;
  std::vector<Dimension> shape;
  for (const auto& dimension : proto.tensor_type().shape().dim()) {
    const bool is_fixed = dimension.has_dim_value() && dimension.dim_value() >= 0;
    shape.push_back({is_fixed ? dimension.dim_value() : -1, dimension.dim_param()});
  }
  return shape;
}

bool same_content(const ValueType& left, const ValueType& right) {
  return left.element == right.element && left.kind == right.kind && left.key == right.key;
}

}  // namespace isonnx
