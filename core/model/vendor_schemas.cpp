#include "model/vendor_schemas.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace isonnx {
namespace {

using Schema = onnx::OpSchema;

// Removes the text up to the first separator from `rest`, and returns it.
std::string take_until(std::string_view& rest, char separator) {
  const std::string_view word = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  return std::string(word);
}

std::vector<Schema::FormalParameter> parameters_of(std::string_view list, const Schema& schema) {
  std::vector<Schema::FormalParameter> parameters;
  while (!list.empty()) {
    std::string name = take_until(list, ':');
    std::string type = take_until(list, ' ');
    auto option = type.ends_with('?') ? Schema::Optional : Schema::Single;
    if (type.ends_with('+')) option = Schema::Variadic;
    if (option != Schema::Single) type.pop_back();
    if (!schema.typeConstraintMap().contains(type)) type = "tensor(" + type + ")";
    const bool binds = !type.starts_with("Any");
    parameters.emplace_back(std::move(name), "", std::move(type), option, binds);
  }
  return parameters;
}

int64_t integer_from(std::string_view text) {
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

float float_from(std::string_view text) {
  float number = 0;
  fast_float::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

void add_attribute(std::string_view word, Schema& schema) {
  using Proto = onnx::AttributeProto;
  const bool has_default = word.find('=') != std::string_view::npos;
  const bool is_optional = word.ends_with('?');
  const std::string name = take_until(word, ':');
  const std::string kind = take_until(word, has_default ? '=' : '?');
  const bool is_list = kind.ends_with('s');
  auto type = is_list ? Proto::STRINGS : Proto::STRING;
  if (kind.starts_with("int")) type = is_list ? Proto::INTS : Proto::INT;
  if (kind.starts_with("float")) type = is_list ? Proto::FLOATS : Proto::FLOAT;

  if (!has_default) {
    schema.Attr(name, "", type, !is_optional);
  } else if (type == Proto::INT) {
    schema.Attr(name, "", type, integer_from(word));
  } else if (type == Proto::FLOAT) {
    schema.Attr(name, "", type, float_from(word));
  } else {
    schema.Attr(name, "", type, std::string(word));
  }
}

}  // namespace

onnx::OpSchema make_schema(const OperatorDef& def) {
  const VendorSchema& row = *def.schema;
  Schema schema;
  schema.SetName(std::string(def.name)).SetDomain(std::string(def.domain)).SinceVersion(1);
  for (std::string_view rest = row.types; !rest.empty();) {
    const std::string variable = take_until(rest, '=');
    const std::string list = take_until(rest, ' ');
    std::vector<std::string> types;
    for (std::string_view names = list; !names.empty();) {
      types.push_back("tensor(" + take_until(names, ',') + ")");
    }
    schema.TypeConstraint(variable, types, "");
  }
  int index = 0;
  for (auto& input : parameters_of(row.inputs, schema)) schema.Input(index++, std::move(input));
  index = 0;
  for (auto& output : parameters_of(row.outputs, schema)) schema.Output(index++, std::move(output));
  for (std::string_view rest = row.attributes; !rest.empty();) {
    add_attribute(take_until(rest, ' '), schema);
  }
  if (row.unbound_output != ElementType::kUndefined) {
    schema.TypeAndShapeInferenceFunction([type = row.unbound_output](onnx::InferenceContext& node) {
      node.getOutputType(0)->mutable_tensor_type()->set_elem_type(static_cast<int>(type));
    });
  }
  return schema;
}

}  // namespace isonnx
