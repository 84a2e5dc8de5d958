#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "isonnx/value.h"

namespace isonnx {

struct Graph;
struct Program;

inline constexpr std::string_view kOnnxDomain;
inline constexpr std::string_view kMlDomain = "ai.onnx.ml";
inline constexpr std::string_view kMicrosoftDomain = "com.microsoft";
// Operators that only the optimizer makes. No file may use or receive them.
inline constexpr std::string_view kInternalDomain = "isonnx";

// An edge of the graph. Subgraphs refer to outer variables directly, so names need not be unique.
struct Variable {
  size_t id;  // Its position in Model::variables.
  std::string name;
  ValueType type;
  std::optional<Tensor> constant;       // From an initializer, a Constant node or folding.
  std::optional<Shape> unpacked_shape;  // Set where `constant` holds packed weights.
  bool is_finite = false;               // Known only of packed weights.
  bool is_inner = false;  // Between the nodes that one operator was lowered to. Never observed.
};

using Attribute = std::variant<int64_t, float, std::string, Tensor, std::vector<int64_t>,
                               std::vector<float>, std::vector<std::string>, ValueType,
                               std::shared_ptr<Graph>, std::shared_ptr<const Program>>;

struct Node {
  std::string op_type;
  std::string domain;
  int version = 1;  // The opset in which the operator last changed, up to the imported one.
  std::string name;
  std::vector<Variable*> inputs;   // Null where an optional one is left out.
  std::vector<Variable*> outputs;  // Likewise.
  std::map<std::string, Attribute, std::less<>> attributes;  // With the schema's defaults.
  // What an unseeded random node's numbers depend on, if not on the name of its first output.
  std::string stream_name;
  std::string lowered_from;  // The model's operator, if this node is one of its steps.

  bool is(std::string_view onnx_op_type) const { return op_type == onnx_op_type && domain.empty(); }

  bool has_input(size_t index) const { return index < inputs.size() && inputs[index] != nullptr; }
  bool has_output(size_t index) const {
    return index < outputs.size() && outputs[index] != nullptr;
  }
  // kUndefined where the input or output is left out.
  ElementType input_type(size_t index) const;
  ElementType output_type(size_t index) const;
  // Null unless the input is there and is a constant.
  const Tensor* constant_input(size_t index) const;

  // Null if the attribute is missing.
  template <typename T>
  const T* find_attribute(std::string_view key) const {
    return std::get_if<T>(find(key));
  }
  template <typename T>
  const T& attribute(std::string_view key) const {
    const T* value = find_attribute<T>(key);
    if (value == nullptr) fail_missing(key);
    return *value;
  }
  template <typename T>
  T attribute_or(std::string_view key, T fallback) const {
    const T* value = find_attribute<T>(key);
    return value != nullptr ? *value : fallback;
  }
  // Whether an integer attribute is there and not 0.
  bool flag(std::string_view key) const { return attribute_or<int64_t>(key, 0) != 0; }

  Graph* subgraph(std::string_view key) const {
    return attribute<std::shared_ptr<Graph>>(key).get();
  }
  std::vector<Graph*> subgraphs() const;
  // `stream_name`, or else the name of the first output.
  const std::string& stream() const { return stream_name.empty() ? outputs[0]->name : stream_name; }
  // The name, or else that of the first output.
  const std::string& label() const;
  // The operator as users know it.
  const std::string& reported_type() const { return lowered_from.empty() ? op_type : lowered_from; }
  // "MatMul node 'layer.0/query'"
  std::string describe() const;

  const Attribute* find(std::string_view key) const;
  [[noreturn]] static void fail_missing(std::string_view key);
};

// Whether it is a Cast of float16 or bfloat16 to float32.
bool widens_halves(const Node& node);

// Nodes are in an order in which they can run. An output may be any variable in scope.
struct Graph {
  std::string name;
  std::vector<Variable*> inputs;
  std::vector<Variable*> outputs;
  std::vector<Node> nodes;
  // Of a Loop's or Scan's body, as declared, with 0 for an unknown size. Those of the inputs give a
  // Loop's iteration number and first condition their rank. Those of the outputs are the results'
  // shapes if the body never runs.
  std::vector<std::optional<Shape>> declared_input_shapes;
  std::vector<std::optional<Shape>> declared_output_shapes;
};

}  // namespace isonnx
