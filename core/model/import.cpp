#include "model/import.h"

#include <utility>

#include "base/fail.h"
#include "model/catalog.h"
#include "model/external_data.h"
#include "model/graph_reader.h"
#include "model/parse.h"
#include "model/random_streams.h"
#include "model/value_types.h"

namespace isonnx {
namespace {

using enum ErrorCode;

ValueInfo info_of(const onnx::ValueInfoProto& proto, ValueType type,
                  const SessionOptions& options) {
  ValueInfo info{proto.name(), type, declared_shape(proto.type())};
  if (!info.shape) return info;
  for (Dimension& dimension : *info.shape) {
    const auto fixed = options.free_dimensions.find(dimension.name);
    if (fixed != options.free_dimensions.end() && dimension.size < 0)
      dimension = {fixed->second, ""};
  }
  return info;
}

ModelInput read_input(const onnx::ValueInfoProto& proto, const Tensor* default_value,
                      const SessionOptions& options) try {
  ModelInput input{info_of(proto, value_type_from(proto.type()), options), std::nullopt};
  if (input.info.shape && input.info.shape->size() > kMaxRank) fail_capacity(kMaxRank);
  if (default_value == nullptr) return input;
  if (!same_content(input.info.type, {default_value->type()})) {
    fail(kInvalidModel, "it is ", name_of(input.info.type), ", but its initializer is ",
         default_value->type());
  }
  input.default_value = *default_value;
  return input;
} catch (...) {
  rethrow_at(text_of("input '", proto.name(), "'"));
}

ValueInfo read_output(const onnx::ValueInfoProto& proto, const Variable& variable,
                      const SessionOptions& options) try {
  ValueType type = variable.type;
  const onnx::TypeProto& declared = proto.type();
  const bool is_untyped = declared.value_case() == onnx::TypeProto::VALUE_NOT_SET ||
                          (declared.has_tensor_type() && declared.tensor_type().elem_type() == 0);
  if (!is_untyped && !same_content(value_type_from(declared), type)) {
    fail(kInvalidModel, "it is declared as ", name_of(value_type_from(declared)),
         ", but the graph computes ", name_of(type));
  }
  type.optional |= declared.has_optional_type();
  return info_of(proto, type, options);
} catch (...) {
  rethrow_at(text_of("output '", proto.name(), "'"));
}

Model read_model(ParsedModel parsed, const SessionOptions& options,
                 const ExternalDataReader& external_data) {
  for (const auto& [name, size] : options.free_dimensions) {
    if (name.empty() || size < 0) {
      fail(kInvalidArgument, "the free dimension '", name, "' cannot have the size ", size);
    }
  }
  const onnx::ModelProto& proto = *parsed.proto;
  const Catalog catalog(proto);
  Model model;
  model.ir_version = proto.ir_version();
  model.opsets.insert(catalog.opsets().begin(), catalog.opsets().end());
  for (const auto& entry : proto.metadata_props()) {
    model.metadata.emplace_back(entry.key(), entry.value());
  }

  const Call call{catalog.opsets(), {}, {}, {}};
  Scope scope{call, nullptr, 0, true, {}};
  GraphReader reader(model, catalog, external_data, std::move(parsed.weights));
  auto constants = reader.read_initializers(proto.graph(), scope);
  for (const onnx::ValueInfoProto& input : proto.graph().input()) {
    const auto initializer = constants.find(input.name());
    const bool has_initializer = initializer != constants.end();
    // Before IR version 4, every initializer had to be listed as an input.
    if (has_initializer && proto.ir_version() < 4) continue;
    model.inputs.push_back(
        read_input(input, has_initializer ? &initializer->second : nullptr, options));
    if (has_initializer) constants.erase(initializer);
    model.graph.inputs.push_back(model.add_variable(input.name(), model.inputs.back().info.type));
    scope.define(input.name(), model.graph.inputs.back());
  }
  reader.read_body(proto.graph(), constants, scope, model.graph);
  for (int i = 0; i < proto.graph().output_size(); ++i) {
    model.outputs.push_back(read_output(proto.graph().output(i), *model.graph.outputs[i], options));
  }
  separate_random_streams(model.graph);
  return model;
}

}  // namespace

Model import_model(std::span<const std::byte> bytes, const SessionOptions& options) {
  return read_model(parse_for_import(bytes), options, options.external_data);
}

Model import_model_file(const std::string& path, const SessionOptions& options) {
  return read_model(parse_file_for_import(path), options,
                    options.external_data ? options.external_data : files_beside(path));
}

}  // namespace isonnx
