#pragma once

#include <string_view>
#include <vector>

namespace onnx {
class OpSchema;
}

namespace isonnx {

struct SchemaName {
  std::string_view domain;
  std::string_view op_type;
  int version;

  auto operator<=>(const SchemaName&) const = default;
};

// Every version of every operator that isonnx knows of, sorted.
std::vector<SchemaName> schema_names();

// The operator as it is in `opset`, or null. Schemas are built on first use, which keeps the first
// load short, and last as long as the process.
const onnx::OpSchema* find_schema(std::string_view domain, std::string_view op_type, int opset);

// 0 for an unknown domain.
int newest_opset(std::string_view domain);

// "ai.onnx" has two spellings. Graphs use the empty one, and messages the other.
std::string_view normalized_domain(std::string_view domain);
std::string_view displayed_domain(std::string_view domain);

}  // namespace isonnx
