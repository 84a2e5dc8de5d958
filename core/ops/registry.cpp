#include "ops/registry.h"

#include <algorithm>
#include <utility>

namespace isonnx {

#define ISONNX_FAMILY(name) OperatorTable name##_operators();
#include "ops/families.inc"
#undef ISONNX_FAMILY

namespace {

using Key = std::pair<std::string_view, std::string_view>;

Key key_of(const OperatorRow* row) { return {row->domain, row->op_type}; }

std::vector<const OperatorRow*> collect_rows() {
  const OperatorTable tables[] = {
#define ISONNX_FAMILY(name) name##_operators(),
#include "ops/families.inc"
#undef ISONNX_FAMILY
  };
  std::vector<const OperatorRow*> rows;
  for (const OperatorTable table : tables) {
    for (const OperatorRow& row : table) rows.push_back(&row);
  }
  std::ranges::sort(rows, {}, key_of);
  return rows;
}

}  // namespace

const std::vector<const OperatorRow*>& all_operators() {
  static const std::vector<const OperatorRow*> rows = collect_rows();
  return rows;
}

const OperatorRow* find_operator(std::string_view domain, std::string_view op_type, int version) {
  const Key key{domain, op_type};
  const auto row = std::ranges::lower_bound(all_operators(), key, {}, key_of);
  if (row == all_operators().end() || key_of(*row) != key) return nullptr;
  return version >= (*row)->first_version ? *row : nullptr;
}

const OperatorRow& operator_of(const Node& node) {
  const OperatorRow* row = find_operator(node.domain, node.op_type, node.version);
  if (row == nullptr) fail(ErrorCode::kInternal, node.describe(), " has no kernel");
  return *row;
}

}  // namespace isonnx
