#include "model/export.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <climits>
#include <string>
#include <unordered_set>

#include "base/fail.h"
#include "model/embed.h"
#include "model/export_names.h"
#include "model/parse.h"
#include "model/schemas.h"
#include "model/tensor_proto.h"
#include "model/value_types.h"

namespace isonnx {
namespace {

using AttributeProto = onnx::AttributeProto;

// Before it, every initializer had to be an input too.
constexpr int64_t kLeastIrVersion = 4;
// For the Identity nodes of a model that imports no operator of the default domain.
constexpr int kFallbackOpset = 16;

std::vector<std::byte> bytes_of(const onnx::ModelProto& proto) {
  const size_t size = proto.ByteSizeLong();
  if (size > INT_MAX) {
    fail(ErrorCode::kUnsupported, "the model needs ", size,
         " bytes, but one ONNX file holds 2 GiB");
  }
  std::vector<std::byte> bytes(size);
  proto.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(bytes.data()));
  return bytes;
}

onnx::TensorShapeProto& shape_in(onnx::TypeProto& type) {
  if (type.has_optional_type()) return shape_in(*type.mutable_optional_type()->mutable_elem_type());
  if (type.has_sequence_type()) return shape_in(*type.mutable_sequence_type()->mutable_elem_type());
  if (type.has_map_type()) return shape_in(*type.mutable_map_type()->mutable_value_type());
  return *type.mutable_tensor_type()->mutable_shape();
}

// A node from one of the model's functions follows that function's opset.
void check_version(const Node& node, const Model& model) {
  const auto imported = model.opsets.find(node.domain);
  const int opset = imported != model.opsets.end() ? imported->second : node.version;
  if (find_schema(node.domain, node.op_type, node.version) !=
      find_schema(node.domain, node.op_type, opset)) {
    fail(ErrorCode::kUnsupported, "cannot save ", node.describe(), " from a function of opset ",
         node.version, " in a model of opset ", opset);
  }
}

// 0 stands for an unknown size.
std::optional<std::vector<Dimension>> dimensions_of(const std::optional<Shape>& shape) {
  if (!shape) return std::nullopt;
  std::vector<Dimension> dimensions;
  for (const int64_t size : *shape) dimensions.push_back({size > 0 ? size : -1, ""});
  return dimensions;
}

void write_info(const ValueInfo& info, onnx::ValueInfoProto& proto) {
  proto.set_name(info.name);
  *proto.mutable_type() = type_proto_of(info.type);
  if (!info.shape) return;
  onnx::TensorShapeProto& shape = shape_in(*proto.mutable_type());
  for (const Dimension& dimension : *info.shape) {
    onnx::TensorShapeProto::Dimension& written = *shape.add_dim();
    if (dimension.size >= 0) {
      written.set_dim_value(dimension.size);
    } else if (!dimension.name.empty()) {
      written.set_dim_param(dimension.name);
    }
  }
}

class Exporter {
 public:
  Exporter(const Model& model, onnx::GraphProto& main)
      : model_(model), main_(main), names_(model), is_written_(model.variables.size()) {}

  void write_main_graph() {
    for (const ModelInput& input : model_.inputs) {
      write_info(input.info, *main_.add_input());
      if (input.default_value) write_initializer(input.info.name, *input.default_value);
    }
    write_nodes(model_.graph, main_);
    std::unordered_set<std::string> defined;
    for (size_t i = 0; i < model_.outputs.size(); ++i) {
      const ValueInfo& info = model_.outputs[i];
      const std::string source = use(model_.graph.outputs[i]);
      if (source != info.name && defined.insert(info.name).second) {
        write_identity(source, info.name, main_);
      }
      write_info(info, *main_.add_output());
    }
  }

 private:
  void write_initializer(const std::string& name, const Tensor& value) {
    onnx::TensorProto& proto = *main_.add_initializer();
    write_tensor(value, proto);
    proto.set_name(name);
  }

  // All constants go into the main graph, where every subgraph sees them.
  std::string use(const Variable* variable) {
    std::string name = names_.of(variable);
    if (variable != nullptr && variable->constant && !is_written_[variable->id]) {
      is_written_[variable->id] = true;
      write_initializer(name, *variable->constant);
    }
    return name;
  }

  static void write_identity(const std::string& from, const std::string& to,
                             onnx::GraphProto& graph) {
    onnx::NodeProto& node = *graph.add_node();
    node.set_op_type("Identity");
    node.add_input(from);
    node.add_output(to);
  }

  void write_nodes(const Graph& graph, onnx::GraphProto& proto) {
    proto.set_name(graph.name.empty() ? "graph" : graph.name);
    for (const Node& node : graph.nodes) {
      check_version(node, model_);
      onnx::NodeProto& written = *proto.add_node();
      written.set_op_type(node.op_type);
      if (!node.domain.empty()) written.set_domain(node.domain);
      if (!node.name.empty()) written.set_name(node_names_.like(node.name));
      for (const Variable* input : node.inputs) written.add_input(use(input));
      for (const Variable* output : node.outputs) written.add_output(names_.of(output));
      for (const auto& [key, value] : node.attributes) {
        AttributeProto& attribute = *written.add_attribute();
        attribute.set_name(key);
        write_attribute(node, value, attribute);
      }
    }
  }

  void write_attribute(const Node& node, const Attribute& value, AttributeProto& proto) {
    if (const auto* integer = std::get_if<int64_t>(&value)) {
      proto.set_type(AttributeProto::INT);
      proto.set_i(*integer);
    } else if (const auto* real = std::get_if<float>(&value)) {
      proto.set_type(AttributeProto::FLOAT);
      proto.set_f(*real);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      proto.set_type(AttributeProto::STRING);
      proto.set_s(*text);
    } else if (const auto* tensor = std::get_if<Tensor>(&value)) {
      proto.set_type(AttributeProto::TENSOR);
      write_tensor(*tensor, *proto.mutable_t());
    } else if (const auto* integers = std::get_if<std::vector<int64_t>>(&value)) {
      proto.set_type(AttributeProto::INTS);
      proto.mutable_ints()->Add(integers->begin(), integers->end());
    } else if (const auto* reals = std::get_if<std::vector<float>>(&value)) {
      proto.set_type(AttributeProto::FLOATS);
      proto.mutable_floats()->Add(reals->begin(), reals->end());
    } else if (const auto* texts = std::get_if<std::vector<std::string>>(&value)) {
      proto.set_type(AttributeProto::STRINGS);
      for (const std::string& item : *texts) proto.add_strings(item);
    } else if (const auto* type = std::get_if<ValueType>(&value)) {
      proto.set_type(AttributeProto::TYPE_PROTO);
      *proto.mutable_tp() = type_proto_of(*type);
    } else {
      proto.set_type(AttributeProto::GRAPH);
      write_subgraph(node, *std::get<std::shared_ptr<Graph>>(value), *proto.mutable_g());
    }
  }

  void write_subgraph(const Node& owner, const Graph& graph, onnx::GraphProto& proto) {
    // What may be returned under its own name, once. Anything else needs an Identity.
    std::unordered_set<const Variable*> local;
    for (size_t i = 0; i < graph.inputs.size(); ++i) {
      ValueInfo info{names_.of(graph.inputs[i]), graph.inputs[i]->type, std::nullopt};
      if (owner.is("Loop") && i < 2) info.shape = dimensions_of(graph.declared_input_shapes[i]);
      // ONNX Runtime has to be told the rank of a loop's iteration number.
      if (owner.is("Loop") && i == 0 && !info.shape) info.shape.emplace();
      write_info(info, *proto.add_input());
      if (!info.type.is_tensor()) local.insert(graph.inputs[i]);
    }
    write_nodes(graph, proto);
    for (const Node& node : graph.nodes) local.insert(node.outputs.begin(), node.outputs.end());
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      const Variable* output = graph.outputs[i];
      ValueInfo info{use(output), output->type, std::nullopt};
      if (!owner.is("If")) info.shape = dimensions_of(graph.declared_output_shapes[i]);
      if (local.erase(output) == 0) {
        const std::string source = std::exchange(info.name, names_.another_like(output));
        write_identity(source, info.name, proto);
      }
      write_info(info, *proto.add_output());
    }
  }

  const Model& model_;
  onnx::GraphProto& main_;
  ExportNames names_;
  UniqueNames node_names_;
  std::vector<bool> is_written_;  // By variable id.
};

}  // namespace

std::vector<std::byte> export_model(const Model& model) {
  onnx::ModelProto proto;
  proto.set_ir_version(std::max(model.ir_version, kLeastIrVersion));
  proto.set_producer_name("isonnx");
  std::map<std::string, int> opsets = model.opsets;
  opsets.emplace(kOnnxDomain, kFallbackOpset);
  for (const auto& [domain, version] : opsets) {
    onnx::OperatorSetIdProto& opset = *proto.add_opset_import();
    opset.set_domain(domain);
    opset.set_version(version);
  }
  for (const auto& [key, value] : model.metadata) {
    onnx::StringStringEntryProto& entry = *proto.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  Exporter(model, *proto.mutable_graph()).write_main_graph();
  return bytes_of(proto);
}

std::vector<std::byte> resave_model(std::span<const std::byte> original,
                                    const ExternalDataReader& external_data) {
  onnx::ModelProto proto = parse_model(original);
  embed_external_data(proto, external_data);
  return bytes_of(proto);
}

}  // namespace isonnx
