#include "isonnx/value.h"

#include "base/fail.h"

namespace isonnx {
namespace {

template <typename T, typename Content>
auto& expect(Content& content, const char* wanted) {
  auto* value = std::get_if<T>(&content);
  if (value != nullptr) return *value;
  constexpr const char* kKinds[] = {"nothing", "a tensor", "a sequence", "a map", "a sequence"};
  fail(ErrorCode::kInvalidArgument, "expected ", wanted, " but got ", kKinds[content.index()]);
}

}  // namespace

const Tensor& Value::tensor() const { return expect<Tensor>(content_, "a tensor"); }
Tensor& Value::tensor() { return expect<Tensor>(content_, "a tensor"); }
const Sequence& Value::sequence() const { return expect<Sequence>(content_, "a sequence"); }
Sequence& Value::sequence() { return expect<Sequence>(content_, "a sequence"); }
const Map& Value::map() const { return expect<Map>(content_, "a map"); }

std::string name_of(const ValueType& type) {
  const char* prefix = type.optional ? "optional " : "";
  switch (type.kind) {
    case ValueKind::kTensor: return text_of(prefix, type.element);
    case ValueKind::kSequence: return text_of(prefix, "sequence of ", type.element);
    case ValueKind::kMap: return text_of(prefix, "map from ", type.key, " to ", type.element);
    case ValueKind::kSequenceOfMaps: break;
  }
  return text_of(prefix, "sequence of maps from ", type.key, " to ", type.element);
}

}  // namespace isonnx
