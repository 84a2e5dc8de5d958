// Exporters put each computed shape together with a Gather and an Unsqueeze for every size, and a
// Concat. One node picks the sizes from wherever the run has them first, and the others die.
//
// Keeps bits: a symbol stands for one integer throughout a pass through its graph.
#include <algorithm>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {
namespace {

struct Place {
  Variable* list;
  int64_t index;
};
using Places = std::unordered_map<uint32_t, Place>;  // By symbol.

Node picking(const Node& origin, const Sizes& values, const Places& places, bool is_scalar) {
  Node node{.op_type = "PickSizes",
            .domain = std::string(kInternalDomain),
            .name = origin.label(),
            .outputs = origin.outputs,
            .lowered_from = origin.reported_type()};
  std::vector<int64_t> picks;
  for (const Size& size : values) {
    if (size.known()) {
      picks.insert(picks.end(), {-1, size.value});
      continue;
    }
    const auto [list, index] = places.at(size.symbol);
    if (std::ranges::count(node.inputs, list) == 0) node.inputs.push_back(list);
    picks.insert(picks.end(), {std::ranges::find(node.inputs, list) - node.inputs.begin(), index});
  }
  node.attributes["picks"] = std::move(picks);
  node.attributes["is_scalar"] = int64_t{is_scalar};
  return node;
}

}  // namespace

int64_t pick_sizes(Model& model, Analysis& analysis) {
  int64_t count = 0;
  for_each_graph(model.graph, [&](Graph& graph) {
    Places places;
    for (Node& node : graph.nodes) {
      if (node.outputs.size() != 1 || node.output_type(0) != ElementType::kInt64) continue;
      const Sizes* values = analysis.values(node.outputs[0]);
      if (values == nullptr || numbers_of(*values)) continue;
      bool is_new = false;
      for (int64_t i = 0; i < std::ssize(*values); ++i) {
        const Size& size = (*values)[i];
        is_new |= !size.known() && places.emplace(size.symbol, Place{node.outputs[0], i}).second;
      }
      if (is_new) continue;
      node = picking(node, *values, places, analysis.shape(node.outputs[0])->empty());
      ++count;
    }
  });
  return count;
}

}  // namespace isonnx::optimizer
