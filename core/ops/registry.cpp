#include "ops/registry.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace isonnx {

#define ISONNX_FAMILY(name) OperatorTable name##_operators();
#include "operator_families.inc"
#undef ISONNX_FAMILY

namespace {

struct Registry {
  std::vector<const OperatorDef*> all;
  std::unordered_multimap<std::string_view, const OperatorDef*> by_name;

  Registry() {
    const OperatorTable tables[] = {
#define ISONNX_FAMILY(name) name##_operators(),
#include "operator_families.inc"
#undef ISONNX_FAMILY
    };
    for (const OperatorTable table : tables) {
      for (const OperatorDef& def : table) {
        all.push_back(&def);
        by_name.emplace(def.name, &def);
      }
    }
  }
};

// Never destroyed, as another thread may still be loading a model when main() returns.
const Registry& registry() {
  static const auto* const instance = new Registry;
  return *instance;
}

}  // namespace

const std::vector<const OperatorDef*>& all_operators() { return registry().all; }

const OperatorDef* find_operator(std::string_view domain, std::string_view op_type, int version) {
  for (auto [entry, end] = registry().by_name.equal_range(op_type); entry != end; ++entry) {
    const OperatorDef* def = entry->second;
    if (def->domain == domain && version >= def->first_version) return def;
  }
  return nullptr;
}

const OperatorDef& operator_of(const Node& node) {
  const OperatorDef* def = find_operator(node.domain, node.op_type, node.version);
  if (def == nullptr) fail(ErrorCode::kInternal, node.describe(), " has no kernel");
  return *def;
}

void infer_facts(const Node& node, Analysis& analysis) {
  const OperatorDef& def = operator_of(node);
  Inference inference(node, analysis);
  MaybeSizes values;
  bool may_succeed = true;
  try {
    if (def.shape != nullptr) inference.set_shape(0, def.shape(inference));
    if (def.values != nullptr) values = def.values(inference);
  } catch (const Error&) {
    // The node will fail if it runs, and then say why.
    may_succeed = false;
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    Facts facts;
    if (may_succeed) facts = {inference.take_shape(i), std::exchange(values, std::nullopt)};
    if (node.has_output(i)) analysis.record(node.outputs[i], std::move(facts));
  }
}

bool is_random(const Node& node) {
  return operator_of(node).has(kRandom) ||
         std::ranges::any_of(node.subgraphs(), [](const Graph* graph) {
           return std::ranges::any_of(graph->nodes, is_random);
         });
}

}  // namespace isonnx
