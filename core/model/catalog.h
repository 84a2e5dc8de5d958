#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "model/schemas.h"

namespace isonnx {

using Opsets = std::map<std::string, int, std::less<>>;

// `outer`, overridden by what a model or a function imports.
Opsets with_imports(Opsets outer,
                    const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports);

// What a node stands for: one of the model's functions, or else a schema, or nothing.
struct Definition {
  const onnx::FunctionProto* function = nullptr;
  const onnx::OpSchema* schema = nullptr;
  int opset = 0;
  bool has_kernel = false;  // Otherwise the schema's function body runs.
};

// The operators and functions that a model can use.
class Catalog {
 public:
  // Throws one error that lists all the operators that the model uses and isonnx lacks.
  explicit Catalog(const onnx::ModelProto& model);

  const Opsets& opsets() const { return opsets_; }
  Definition find(const onnx::NodeProto& node, const Opsets& opsets) const;

 private:
  class Survey;
  using FunctionKey = std::tuple<std::string_view, std::string_view, std::string_view>;

  Opsets opsets_;
  std::map<FunctionKey, const onnx::FunctionProto*> functions_;
};

// Whether an operator without a kernel can be expanded in that opset.
bool has_function_body(const onnx::OpSchema& schema, int opset);

}  // namespace isonnx
