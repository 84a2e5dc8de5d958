#include "model/schemas.h"

#include <onnx/defs/operator_sets.h>
#include <onnx/defs/operator_sets_ml.h>
#include <onnx/defs/operator_sets_preview.h>

#include <algorithm>
#include <memory>
#include <mutex>

#include "graph/graph.h"
#include "model/vendor_schemas.h"
#include "ops/registry.h"

namespace isonnx {
namespace {

struct StandardSchema {
  const char* domain;
  const char* op_type;
  int version;
  onnx::OpSchema (*make)();
};

// The build lists these from onnx's own operator sets.
constexpr StandardSchema kStandardSchemas[] = {
#include "standard_schemas.inc"
};

struct Entry {
  SchemaName name;
  const StandardSchema* standard;
  const OperatorDef* vendor;
  std::unique_ptr<onnx::OpSchema> schema;
};

// Never destroyed, as another thread may still be loading a model when main() returns.
std::vector<Entry>& entries() {
  static auto* const table = [] {
    auto* list = new std::vector<Entry>;
    for (const StandardSchema& row : kStandardSchemas) {
      list->push_back({{row.domain, row.op_type, row.version}, &row, nullptr, nullptr});
    }
    for (const OperatorDef* def : all_operators()) {
      if (def->schema != nullptr)
        list->push_back({{def->domain, def->name, 1}, nullptr, def, nullptr});
    }
    std::ranges::sort(*list, {}, &Entry::name);
    return list;
  }();
  return *table;
}

}  // namespace

std::vector<SchemaName> schema_names() {
  std::vector<SchemaName> names;
  for (const Entry& entry : entries()) names.push_back(entry.name);
  return names;
}

const onnx::OpSchema* find_schema(std::string_view domain, std::string_view op_type, int opset) {
  const auto after =
      std::ranges::upper_bound(entries(), SchemaName{domain, op_type, opset}, {}, &Entry::name);
  if (after == entries().begin()) return nullptr;
  Entry& entry = *(after - 1);
  if (entry.name.domain != domain || entry.name.op_type != op_type) return nullptr;

  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (entry.schema == nullptr) {
    auto schema = std::make_unique<onnx::OpSchema>(
        entry.standard != nullptr ? entry.standard->make() : make_schema(*entry.vendor));
    schema->Finalize();
    entry.schema = std::move(schema);
  }
  return entry.schema.get();
}

int newest_opset(std::string_view domain) {
  int newest = 0;
  const auto domain_of = [](const Entry& entry) { return entry.name.domain; };
  for (const Entry& entry : std::ranges::equal_range(entries(), domain, {}, domain_of)) {
    newest = std::max(newest, entry.name.version);
  }
  return newest;
}

std::string_view normalized_domain(std::string_view domain) {
  return domain == "ai.onnx" ? kOnnxDomain : domain;
}

std::string_view displayed_domain(std::string_view domain) {
  return domain.empty() ? "ai.onnx" : domain;
}

}  // namespace isonnx
