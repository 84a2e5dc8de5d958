#include "model/signature.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/fail.h"
#include "model/value_types.h"

namespace isonnx {
namespace {

using Parameter = onnx::OpSchema::FormalParameter;
using Types = onnx::Utils::DataTypeUtils;
using enum ErrorCode;

// The last parameter may repeat.
const Parameter& parameter_at(const std::vector<Parameter>& parameters, size_t index) {
  return parameters[std::min(index, parameters.size() - 1)];
}

void check_count(const char* what, size_t count, int least, int most) {
  if (std::cmp_less(count, least)) fail(kInvalidModel, "needs ", least, what, ", but has ", count);
  if (std::cmp_greater(count, most)) fail(kInvalidModel, "takes ", most, what, ", but has ", count);
}

// The first input that has the same type variable.
const Variable* bound_input(const onnx::OpSchema& schema, const Node& node,
                            const Parameter& parameter) {
  if (!parameter.GetIsHomogeneous()) return nullptr;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Parameter& other = parameter_at(schema.inputs(), i);
    if (node.has_input(i) && other.GetIsHomogeneous() &&
        other.GetTypeStr() == parameter.GetTypeStr()) {
      return node.inputs[i];
    }
  }
  return nullptr;
}

void check_type(const onnx::OpSchema& schema, const Node& node, const Parameter& parameter,
                const Variable& variable) {
  if (!parameter.GetTypes().contains(Types::ToType(type_proto_of(variable.type)))) {
    fail(kInvalidModel, "'", variable.name, "' is ", name_of(variable.type), ", which version ",
         schema.since_version(), " of the operator does not allow for ", parameter.GetName());
  }
  const Variable* first = bound_input(schema, node, parameter);
  if (first != nullptr && first->type != variable.type) {
    fail(kInvalidModel, "'", first->name, "' is ", name_of(first->type), " and '", variable.name,
         "' is ", name_of(variable.type), ", but they must have one type");
  }
}

const onnx::AttributeProto* find_named(const AttributeProtos& attributes, const std::string& name) {
  const auto found = std::ranges::find(attributes, name, &onnx::AttributeProto::name);
  return found == attributes.end() ? nullptr : *found;
}

// A node as onnx's type inference and function builders see it.
class NodeView final : public onnx::InferenceContext, public onnx::FunctionBodyBuildContext {
 public:
  NodeView(const AttributeProtos& attributes, const Node& node)
      : attributes_(attributes), node_(node), outputs_(node.outputs.size()) {
    for (const Variable* input : node.inputs) {
      inputs_.push_back(input != nullptr ? type_proto_of(input->type) : onnx::TypeProto());
    }
  }

  const onnx::AttributeProto* getAttribute(const std::string& name) const override {
    return find_named(attributes_, name);
  }
  size_t getNumInputs() const override { return inputs_.size(); }
  size_t getNumOutputs() const override { return outputs_.size(); }
  const onnx::TypeProto* getInputType(size_t index) const override {
    return node_.has_input(index) ? &inputs_[index] : nullptr;
  }
  const onnx::TypeProto* getInputType(int index) const override {
    return getInputType(static_cast<size_t>(index));
  }
  onnx::TypeProto* getOutputType(size_t index) override { return &outputs_.at(index); }
  bool hasInput(size_t index) const override { return node_.has_input(index); }
  bool hasInput(int index) const override { return node_.has_input(index); }
  bool hasOutput(size_t index) override { return node_.has_output(index); }
  bool hasOutput(int index) const override { return node_.has_output(index); }

  const onnx::TensorProto* getInputData(size_t /*index*/) const override { return nullptr; }
  const onnx::SparseTensorProto* getInputSparseData(size_t /*index*/) const override {
    return nullptr;
  }
  const onnx::TensorShapeProto* getSymbolicInput(size_t /*index*/) const override {
    return nullptr;
  }
  onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& /*name*/) override {
    return nullptr;
  }

 private:
  const AttributeProtos& attributes_;
  const Node& node_;
  std::vector<onnx::TypeProto> inputs_;
  std::vector<onnx::TypeProto> outputs_;
};

// For the types that attributes decide, such as Cast's.
void infer_from_attributes(const onnx::OpSchema& schema, const AttributeProtos& attributes,
                           Node& node) {
  NodeView view(attributes, node);
  std::string complaint = "the type of an output cannot be inferred";
  try {
    schema.GetTypeAndShapeInferenceFunction()(view);
  } catch (const std::exception& error) {
    // It may only have missed the shapes.
    complaint = error.what();
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (!node.has_output(i) || node.output_type(i) != ElementType::kUndefined) continue;
    const onnx::TypeProto& inferred = *view.getOutputType(i);
    if (inferred.value_case() == onnx::TypeProto::VALUE_NOT_SET) fail(kInvalidModel, complaint);
    node.outputs[i]->type = value_type_from(inferred);
    check_type(schema, node, parameter_at(schema.outputs(), i), *node.outputs[i]);
  }
}

}  // namespace

bool is_optional(const std::vector<Parameter>& parameters, size_t index) {
  return parameters.empty() ||
         parameter_at(parameters, index).GetOption() == onnx::OpSchema::Optional;
}

void check_signature(const onnx::OpSchema& schema, const Node& node) {
  check_count(" inputs", node.inputs.size(), schema.min_input(), schema.max_input());
  check_count(" outputs", node.outputs.size(), schema.min_output(), schema.max_output());
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Parameter& parameter = parameter_at(schema.inputs(), i);
    if (node.has_input(i)) {
      check_type(schema, node, parameter, *node.inputs[i]);
    } else if (!is_optional(schema.inputs(), i)) {
      fail(kInvalidModel, "input ", i, " (", parameter.GetName(), ") is left out");
    }
  }
}

void check_attributes(const onnx::OpSchema& schema, const AttributeProtos& attributes) {
  for (const onnx::AttributeProto* attribute : attributes) {
    const std::string& name = attribute->name();
    const auto declared = schema.attributes().find(name);
    if (declared == schema.attributes().end()) {
      fail(kInvalidModel, "version ", schema.since_version(), " of the operator has no attribute '",
           name, "'");
    }
    if (attribute->type() != declared->second.type) {
      fail(kInvalidModel, "attribute '", name, "' must be ",
           onnx::AttributeProto::AttributeType_Name(declared->second.type), ", not ",
           onnx::AttributeProto::AttributeType_Name(attribute->type()));
    }
    if (find_named(attributes, name) != attribute) {
      fail(kInvalidModel, "attribute '", name, "' is given twice");
    }
  }
  // The least name, as the schema's order differs between platforms.
  const std::string* missing = nullptr;
  for (const auto& [name, declared] : schema.attributes()) {
    if (!declared.required || find_named(attributes, name) != nullptr) continue;
    if (missing == nullptr || name < *missing) missing = &name;
  }
  if (missing != nullptr) fail(kInvalidModel, "attribute '", *missing, "' is missing");
}

void infer_types(const onnx::OpSchema& schema, const AttributeProtos& attributes, Node& node) {
  bool is_complete = true;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (!node.has_output(i)) continue;
    const Parameter& parameter = parameter_at(schema.outputs(), i);
    if (const Variable* input = bound_input(schema, node, parameter)) {
      node.outputs[i]->type = input->type;
    } else if (parameter.GetTypes().size() == 1) {
      node.outputs[i]->type = value_type_from(Types::ToTypeProto(*parameter.GetTypes().begin()));
    } else {
      is_complete = false;
    }
  }
  if (!is_complete) infer_from_attributes(schema, attributes, node);
}

onnx::FunctionProto function_body(const onnx::OpSchema& schema, int opset,
                                  const AttributeProtos& attributes, const Node& node) {
  const std::vector<int> built = schema.context_dependent_function_opset_versions();
  if (built.empty() || built.front() > opset) return *schema.GetFunction(opset);
  onnx::FunctionProto body;
  try {
    if (schema.BuildContextDependentFunction(NodeView(attributes, node), body, opset)) return body;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    fail(kInvalidModel, error.what());
  }
  fail(kUnsupported, "ONNX defines no result for these attributes and types");
}

}  // namespace isonnx
