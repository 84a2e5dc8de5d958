#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "isonnx/export.h"
#include "isonnx/tensor.h"

namespace isonnx {

class Value;
using Sequence = std::vector<Value>;

// keys[i] maps to values[i]. Both have one axis.
struct Map {
  Tensor keys;
  Tensor values;
};

// What a model takes and gives. An optional is its content, or else a Value that is_none().
class ISONNX_API Value {
 public:
  Value() = default;
  Value(Tensor tensor) : content_(std::move(tensor)) {}
  Value(Sequence sequence) : content_(std::move(sequence)) {}
  Value(Map map) : content_(std::move(map)) {}

  bool is_none() const { return content_.index() == 0; }
  bool is_tensor() const { return std::holds_alternative<Tensor>(content_); }
  bool is_sequence() const { return std::holds_alternative<Sequence>(content_); }
  bool is_map() const { return std::holds_alternative<Map>(content_); }

  // Each throws if the value is of another kind.
  const Tensor& tensor() const;
  Tensor& tensor();
  const Sequence& sequence() const;
  Sequence& sequence();
  const Map& map() const;

 private:
  friend class SharedSequence;

  // The last is a sequence inside a run.
  std::variant<std::monostate, Tensor, Sequence, Map, std::shared_ptr<void>> content_;
};

using NamedValues = std::map<std::string, Value, std::less<>>;

enum class ValueKind : uint8_t { kTensor, kSequence, kMap, kSequenceOfMaps };

struct ValueType {
  ElementType element = ElementType::kUndefined;
  ValueKind kind = ValueKind::kTensor;
  ElementType key = ElementType::kUndefined;  // Maps only.
  bool optional = false;

  bool is_tensor() const { return kind == ValueKind::kTensor && !optional; }
  bool operator==(const ValueType&) const = default;
};

// Such as "float32" or "optional sequence of int64".
ISONNX_API std::string name_of(const ValueType& type);

struct Dimension {
  int64_t size = -1;  // Negative where any size will do.
  std::string name;   // The symbolic name, if there is one.
};

// An input or output as the model declares it.
struct ValueInfo {
  std::string name;
  ValueType type;
  std::optional<std::vector<Dimension>> shape;
};

}  // namespace isonnx
