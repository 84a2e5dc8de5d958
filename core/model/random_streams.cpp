#include "model/random_streams.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/fail.h"
#include "ops/registry.h"

namespace isonnx {
namespace {

struct Drawer {
  Node* node;
  std::string path;  // Empty in the main graph.
};
using DrawersByName = std::unordered_map<std::string_view, std::vector<Drawer>>;

void find_drawers(Graph& graph, const std::string& path, DrawersByName& drawers) {
  for (Node& node : graph.nodes) {
    const auto output = std::ranges::find_if(node.outputs, std::identity());
    if (output == node.outputs.end()) continue;
    const std::string& name = (*output)->name;
    if (operator_of(node).has(kRandom) && node.find("seed") == nullptr) {
      drawers[name].push_back({&node, path});
    }
    for (const auto& [key, attribute] : node.attributes) {
      const auto* subgraph = std::get_if<std::shared_ptr<Graph>>(&attribute);
      if (subgraph != nullptr)
        find_drawers(**subgraph, text_of(path, name, "/", key, "/"), drawers);
    }
  }
}

}  // namespace

void separate_random_streams(Graph& main) {
  DrawersByName drawers;
  find_drawers(main, "", drawers);
  for (const auto& [name, namesakes] : drawers) {
    if (namesakes.size() == 1) continue;
    for (const auto& [node, path] : namesakes) {
      if (!path.empty()) node->stream_name = text_of(path, name);
    }
  }
}

}  // namespace isonnx
