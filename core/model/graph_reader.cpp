#include "model/graph_reader.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/fail.h"
#include "base/job.h"
#include "model/attributes.h"
#include "model/control_flow_types.h"
#include "model/limits.h"
#include "model/signature.h"
#include "model/tensor_proto.h"
#include "model/value_types.h"

namespace isonnx {
namespace {

using enum ErrorCode;

// With 0 for each unknown size.
std::optional<Shape> empty_shape_of(const onnx::TypeProto& type) {
  const auto declared = declared_shape(type);
  if (!declared) return std::nullopt;
  Shape shape;
  for (const Dimension& dimension : *declared)
    shape.push_back(std::max<int64_t>(dimension.size, 0));
  return shape;
}

Scope nested_scope(const Call& call, const Scope* outer, int outer_depth, bool is_read_once) {
  check_nesting(outer_depth + 1);
  return {call, outer, outer_depth + 1, is_read_once, {}};
}

}  // namespace

// One node while it is read.
struct GraphReader::Site {
  const onnx::NodeProto& proto;
  Scope& scope;
  Graph& graph;
  Definition definition;
  Node node;
  std::vector<BoundAttribute> attributes;

  AttributeProtos attribute_protos() const {
    AttributeProtos protos;
    for (const BoundAttribute& attribute : attributes) protos.push_back(attribute.proto);
    return protos;
  }
};

void GraphReader::spend(size_t nodes, size_t bytes) {
  check_abort();
  check_node_count(nodes_ += nodes);
  check_inlined_bytes(bytes_ += bytes);
  // A few nested functions make a huge graph. This is about what preparing it will take.
  const uint64_t needed = uint64_t{nodes_} * kBytesOfNode + uint64_t{bytes_} * 4;
  constexpr size_t kStep = 1 << 20;
  while (needed / kStep > memory_.size()) memory_.emplace_back(kStep, Charge::kProcess);
}

Tensor GraphReader::read_weights(const onnx::TensorProto& proto, bool is_read_once) {
  check_abort();
  if (const auto found = weights_.find(&proto); found != weights_.end()) {
    return is_read_once ? std::move(weights_.extract(found).mapped()) : found->second;
  }
  // The importer owns the model's protos, and reads them as constant only to share the code that
  // reads function bodies.
  if (is_read_once) return take_tensor(const_cast<onnx::TensorProto&>(proto), external_data_);
  return weights_[&proto] = read_tensor(proto, external_data_);
}

std::map<std::string_view, Tensor> GraphReader::read_initializers(const onnx::GraphProto& proto,
                                                                  const Scope& scope) {
  std::map<std::string_view, Tensor> tensors;
  const auto add = [&](const onnx::TensorProto& named, const auto& read) {
    try {
      Tensor tensor = read();
      if (!tensors.emplace(named.name(), std::move(tensor)).second) {
        fail(kInvalidModel, "it is defined twice");
      }
    } catch (...) {
      // Reading moves the name, so no reference to it may be taken before.
      rethrow_at(text_of("initializer '", named.name(), "'"));
    }
  };
  for (const onnx::TensorProto& dense : proto.initializer()) {
    add(dense, [&] { return read_weights(dense, scope.is_read_once); });
  }
  for (const onnx::SparseTensorProto& sparse : proto.sparse_initializer()) {
    add(sparse.values(), [&] { return read_sparse_tensor(sparse, external_data_); });
  }
  return tensors;
}

void GraphReader::read_body(const onnx::GraphProto& proto,
                            const std::map<std::string_view, Tensor>& constants, Scope& scope,
                            Graph& graph) {
  graph.name = proto.name();
  for (const auto& [name, tensor] : constants) {
    spend(1, scope.call.prefix.size() + name.size());
    scope.define(name, model_.add_constant(scope.full_name(std::string(name)), tensor));
  }
  read_nodes(proto.node(), scope, graph);
  for (const onnx::ValueInfoProto& output : proto.output()) {
    graph.outputs.push_back(scope.find(output.name()));
    if (graph.outputs.back() == nullptr) {
      fail(kInvalidModel, "the output '", output.name(), "' of '", graph.name, "' has no value");
    }
  }
}

void GraphReader::read_nodes(const NodeProtos& protos, Scope& scope, Graph& graph) {
  for (const onnx::NodeProto* proto : in_running_order(protos)) {
    Site site{*proto, scope, graph, catalog_.find(*proto, scope.call.opsets), {}, {}};
    try {
      read_node(site);
    } catch (...) {
      const bool by_output = proto->name().empty() && proto->output_size() > 0;
      rethrow_at(
          text_of(proto->op_type(), " node '", by_output ? proto->output(0) : proto->name(), "'"));
    }
  }
}

void GraphReader::read_node(Site& site) {
  const onnx::NodeProto& proto = site.proto;
  const onnx::OpSchema* schema = site.definition.schema;
  Node& node = site.node;
  node.op_type = proto.op_type();
  node.domain = normalized_domain(proto.domain());
  if (!proto.name().empty()) node.name = site.scope.call.prefix + proto.name();
  spend(1, node.name.size() + proto.input_size() * sizeof(uint64_t));

  for (const std::string& name : proto.input()) node.inputs.push_back(site.scope.find(name));
  for (const std::string& name : proto.output()) {
    const bool is_left_out =
        name.empty() && (schema == nullptr || is_optional(schema->outputs(), node.outputs.size()));
    node.outputs.push_back(is_left_out ? nullptr
                                       : model_.add_variable(site.scope.full_name(name), {}));
    spend(0, sizeof(Variable) / 8 + site.scope.call.prefix.size() + name.size());
  }
  bind_attributes(site);
  if (site.definition.function != nullptr) {
    inline_call(site, *site.definition.function);
    return;
  }
  if (schema == nullptr) fail(kUnsupported, "opset ", site.definition.opset, " lacks the operator");

  while (std::ssize(node.inputs) > schema->min_input() && !node.inputs.back())
    node.inputs.pop_back();
  while (!node.outputs.empty() && !node.outputs.back()) node.outputs.pop_back();
  node.version = schema->since_version();
  check_signature(*schema, node);
  check_attributes(*schema, site.attribute_protos());
  if (node.is("Constant")) {
    read_constant_node(site);
  } else if (site.definition.has_kernel) {
    read_operator(site);
  } else if (has_function_body(*schema, site.definition.opset)) {
    bodies_.push_back(function_body(*schema, site.definition.opset, site.attribute_protos(), node));
    inline_call(site, bodies_.back());
  } else {
    fail(kUnsupported, "isonnx lacks version ", node.version, " of the operator");
  }
}

void GraphReader::bind_attributes(Site& site) {
  const auto& passed = site.scope.call.attributes;
  for (const onnx::AttributeProto& proto : site.proto.attribute()) {
    // By convention, such attributes are private notes of some tool.
    if (proto.name().starts_with("__")) continue;
    BoundAttribute attribute{&proto, &site.scope};
    if (!proto.ref_attr_name().empty()) {
      const auto found = passed.find(proto.ref_attr_name());
      if (found == passed.end()) continue;
      attribute = found->second;
    }
    const bool is_shared = site.proto.op_type() == "Constant" && attribute.proto == &proto;
    if (!site.scope.is_read_once && !is_shared) spend(0, attribute.proto->ByteSizeLong());
    if (attribute.proto->name() != proto.name()) {
      renamed_attributes_.push_back(*attribute.proto);
      renamed_attributes_.back().set_name(proto.name());
      attribute.proto = &renamed_attributes_.back();
    }
    site.attributes.push_back(attribute);
  }
}

void GraphReader::read_constant_node(Site& site) {
  if (site.attributes.size() != 1) {
    fail(kInvalidModel, "needs exactly one value, but has ", site.attributes.size());
  }
  const onnx::AttributeProto& value = *site.attributes[0].proto;
  Tensor tensor = value.type() == onnx::AttributeProto::TENSOR
                      ? read_weights(value.t(), site.scope.is_read_once)
                      : read_constant(value, external_data_);
  if (!site.scope.is_read_once && !value.has_t()) spend(0, tensor.byte_size());
  Variable* output = site.node.outputs[0];
  output->type = {tensor.type()};
  output->constant = std::move(tensor);
  site.scope.define(site.proto.output(0), output);
}

void GraphReader::read_operator(Site& site) {
  Node& node = site.node;
  const onnx::OpSchema& schema = *site.definition.schema;
  bool has_subgraphs = false;
  for (const BoundAttribute& attribute : site.attributes) {
    const onnx::AttributeProto& proto = *attribute.proto;
    const bool is_graph = proto.type() == onnx::AttributeProto::GRAPH;
    has_subgraphs |= is_graph;
    node.attributes.emplace(proto.name(), is_graph ? read_subgraph(attribute, site)
                                                   : read_attribute(proto, external_data_));
  }
  for (const auto& [name, declared] : schema.attributes()) {
    if (declared.default_value.has_type() && !node.attributes.contains(name)) {
      node.attributes.emplace(name, read_attribute(declared.default_value, {}));
    }
  }
  if (has_subgraphs) {
    infer_from_subgraphs(node);
  } else {
    infer_types(schema, site.attribute_protos(), node);
  }
  for (int i = 0; i < site.proto.output_size(); ++i) {
    if (node.has_output(i)) site.scope.define(site.proto.output(i), node.outputs[i]);
  }
  if (!node.outputs.empty()) site.graph.nodes.push_back(std::move(node));
}

std::shared_ptr<Graph> GraphReader::read_subgraph(const BoundAttribute& attribute,
                                                  const Site& site) {
  const onnx::GraphProto& proto = attribute.proto->g();
  Scope scope = nested_scope(attribute.scope->call, attribute.scope, site.scope.depth,
                             site.scope.is_read_once);
  auto graph = std::make_shared<Graph>();
  const std::vector<ValueType> types = subgraph_input_types(site.node);
  const auto constants = read_initializers(proto, scope);
  for (const onnx::ValueInfoProto& input : proto.input()) {
    // Before IR version 4, initializers were listed as inputs too.
    if (constants.contains(input.name())) continue;
    const size_t index = graph->inputs.size();
    ValueType type = index < types.size() ? types[index] : ValueType();
    type.optional |= input.type().has_optional_type();
    graph->inputs.push_back(model_.add_variable(scope.full_name(input.name()), type));
    graph->declared_input_shapes.push_back(empty_shape_of(input.type()));
    scope.define(input.name(), graph->inputs.back());
  }
  if (graph->inputs.size() != types.size()) {
    fail(kInvalidModel, "subgraph '", proto.name(), "' must have ", types.size(), " inputs, not ",
         graph->inputs.size());
  }
  read_body(proto, constants, scope, *graph);
  for (const onnx::ValueInfoProto& output : proto.output()) {
    graph->declared_output_shapes.push_back(empty_shape_of(output.type()));
  }
  return graph;
}

void GraphReader::inline_call(Site& site, const onnx::FunctionProto& function) {
  const Node& node = site.node;
  const onnx::OpSchema* schema = site.definition.schema;
  if (std::ssize(node.inputs) > function.input_size() ||
      std::ssize(node.outputs) > function.output_size()) {
    fail(kInvalidModel, "the function has only ", function.input_size(), " inputs and ",
         function.output_size(), " outputs");
  }

  Call call{with_imports(site.scope.call.opsets, function.opset_import()), {}, {}, {}};
  if (schema != nullptr) {
    // A schema's body holds for all later opsets too, and so takes the caller's.
    for (const auto& [domain, opset] : site.scope.call.opsets) {
      call.opsets[domain] = std::max(call.opsets[domain], opset);
    }
  }
  for (const auto& [domain, opset] : call.opsets) model_.opsets.emplace(domain, opset);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (!node.has_output(i)) continue;
    if (call.prefix.empty()) call.prefix = node.outputs[i]->name + "/";
    call.result_names.emplace(function.output(static_cast<int>(i)), node.outputs[i]->name);
  }

  // SequenceMap's body contains the nodes of the caller's subgraph, with the names that they read.
  Scope scope = nested_scope(call, schema ? &site.scope : nullptr, site.scope.depth, false);
  for (const BoundAttribute& given : site.attributes) {
    call.attributes.emplace(given.proto->name(), given);
  }
  for (const onnx::AttributeProto& fallback : function.attribute_proto()) {
    call.attributes.emplace(fallback.name(), BoundAttribute{&fallback, &scope});
  }
  if (schema != nullptr) {
    for (const auto& [name, declared] : schema->attributes()) {
      if (!declared.default_value.has_type()) continue;
      call.attributes.emplace(name, BoundAttribute{&declared.default_value, &scope});
    }
  }
  spend(0,
        (function.input_size() + call.attributes.size() + call.opsets.size()) * sizeof(uint64_t));
  for (int i = 0; i < function.input_size(); ++i) {
    scope.define(function.input(i), node.has_input(i) ? node.inputs[i] : nullptr);
  }
  read_nodes(function.node(), scope, site.graph);
  for (int i = 0; i < std::ssize(node.outputs); ++i) {
    if (node.has_output(i)) site.scope.define(site.proto.output(i), scope.find(function.output(i)));
  }
}

}  // namespace isonnx
