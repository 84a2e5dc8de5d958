#include "model/attributes.h"

#include <string>
#include <variant>
#include <vector>

#include "base/fail.h"
#include "model/tensor_proto.h"
#include "model/value_types.h"

namespace isonnx {
namespace {

template <typename Field>
auto list_of(const Field& field) {
  return std::vector<typename Field::value_type>(field.begin(), field.end());
}

template <typename T>
bool convert_if_holds(const Attribute& attribute, Tensor& tensor) {
  if (const auto* item = std::get_if<T>(&attribute)) {
    tensor = Tensor::copy_of<T>({}, std::span(item, 1));
  } else if (const auto* list = std::get_if<std::vector<T>>(&attribute)) {
    tensor = Tensor::copy_of<T>({std::ssize(*list)}, std::span(*list));
  } else {
    return false;
  }
  return true;
}

}  // namespace

Attribute read_attribute(const onnx::AttributeProto& proto,
                         const ExternalDataReader& external_data) {
  using Proto = onnx::AttributeProto;
  switch (proto.type()) {
    case Proto::INT: return proto.i();
    case Proto::FLOAT: return proto.f();
    case Proto::STRING: return proto.s();
    case Proto::INTS: return list_of(proto.ints());
    case Proto::FLOATS: return list_of(proto.floats());
    case Proto::STRINGS: return list_of(proto.strings());
    case Proto::TENSOR: return read_tensor(proto.t(), external_data);
    case Proto::SPARSE_TENSOR: return read_sparse_tensor(proto.sparse_tensor(), external_data);
    case Proto::TYPE_PROTO: return value_type_from(proto.tp());
    default:
      fail(ErrorCode::kUnsupported, "attribute '", proto.name(), "' is of the kind ",
           Proto::AttributeType_Name(proto.type()));
  }
}

Tensor read_constant(const onnx::AttributeProto& proto, const ExternalDataReader& external_data) {
  const Attribute attribute = read_attribute(proto, external_data);
  Tensor tensor;
  const bool is_plain = convert_if_holds<int64_t>(attribute, tensor) ||
                        convert_if_holds<float>(attribute, tensor) ||
                        convert_if_holds<std::string>(attribute, tensor);
  return is_plain ? tensor : std::get<Tensor>(attribute);
}

}  // namespace isonnx
