#include "model/outline.h"

#include <set>

#include "base/fail.h"
#include "model/export.h"
#include "model/parse.h"
#include "model/schemas.h"
#include "model/tensor_proto.h"
#include "model/value_types.h"

namespace isonnx {
namespace {

ValueInfo info_of(const onnx::ValueInfoProto& proto) {
  try {
    return {proto.name(), value_type_from(proto.type()), declared_shape(proto.type())};
  } catch (const Error&) {
    return {proto.name()};  // Outputs may leave their type out.
  }
}

void count_tensor(const onnx::TensorProto& tensor, ModelOutline& outline) {
  double elements = 1;
  for (const int64_t size : tensor.dims()) elements *= static_cast<double>(size);
  outline.parameters += elements;
  for (const onnx::StringStringEntryProto& entry : tensor.external_data()) {
    if (entry.key() != "location") continue;
    outline.external_bytes[entry.value()] +=
        elements * bits_of(element_type_from(tensor.data_type())) / 8;
  }
}

void count_graph(const onnx::GraphProto& graph, ModelOutline& outline) {
  for (const onnx::TensorProto& tensor : graph.initializer()) count_tensor(tensor, outline);
  for (const onnx::NodeProto& node : graph.node()) {
    const bool is_standard = node.domain().empty() || node.domain() == "ai.onnx";
    ++outline.operator_counts[is_standard ? node.op_type() : node.domain() + "." + node.op_type()];
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      if (attribute.has_t()) count_tensor(attribute.t(), outline);
      if (attribute.has_g()) count_graph(attribute.g(), outline);
    }
  }
}

}  // namespace

ModelOutline outline_model(std::span<const std::byte> bytes) {
  const onnx::ModelProto model = parse_model(bytes);
  const onnx::GraphProto& graph = model.graph();
  ModelOutline outline{model.producer_name(), model.ir_version()};
  if (!model.producer_version().empty()) outline.producer += " " + model.producer_version();
  for (const onnx::OperatorSetIdProto& opset : model.opset_import()) {
    outline.opsets.emplace(displayed_domain(opset.domain()), opset.version());
  }
  std::set<std::string> initializers;
  for (const onnx::TensorProto& tensor : graph.initializer()) initializers.insert(tensor.name());
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (!initializers.contains(input.name())) outline.inputs.push_back(info_of(input));
  }
  for (const onnx::ValueInfoProto& output : graph.output())
    outline.outputs.push_back(info_of(output));
  for (const onnx::NodeProto& node : graph.node()) {
    outline.nodes.push_back(
        {node.op_type(), node.name(), {node.output().begin(), node.output().end()}});
  }
  count_graph(graph, outline);
  return outline;
}

std::vector<std::byte> expose_values(std::span<const std::byte> bytes,
                                     const ExternalDataReader& external_data) {
  const onnx::ModelProto model = parse_model(bytes);
  std::set<std::string> exposed{""};
  for (const onnx::ValueInfoProto& output : model.graph().output()) exposed.insert(output.name());
  onnx::ModelProto addition;
  for (const onnx::NodeProto& node : model.graph().node()) {
    if (node.op_type() == "Constant") continue;
    for (const std::string& name : node.output()) {
      if (exposed.insert(name).second) addition.mutable_graph()->add_output()->set_name(name);
    }
  }
  // A parser merges messages that follow one another.
  std::vector<std::byte> result = resave_model(bytes, external_data);
  for (const char byte : addition.SerializeAsString())
    result.push_back(static_cast<std::byte>(byte));
  return result;
}

std::pair<std::string, Tensor> parse_tensor_file(std::span<const std::byte> bytes) {
  onnx::TensorProto proto;
  if (bytes.size() > INT32_MAX ||
      !proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      proto.data_type() == 0) {
    fail(ErrorCode::kInvalidInput, "these ", bytes.size(), " bytes are not an ONNX TensorProto");
  }
  return {proto.name(), read_tensor(proto)};
}

}  // namespace isonnx
