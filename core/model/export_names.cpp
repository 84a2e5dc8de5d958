#include "model/export_names.h"

#include "base/fail.h"
#include "ops/registry.h"

namespace isonnx {

std::string UniqueNames::like(const std::string& name) {
  std::string candidate = name;
  while (!reserve(candidate)) candidate = text_of(name, "_", ++suffixes_[name]);
  return candidate;
}

ExportNames::ExportNames(const Model& model) : names_(model.variables.size()) {
  unique_.reserve("");
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    names_[model.graph.inputs[i]->id] = model.inputs[i].info.name;
    unique_.reserve(model.inputs[i].info.name);
  }
  keep_random_names(model.graph);
  std::vector<bool> is_computed(names_.size());
  for (const Node& node : model.graph.nodes) {
    for (const Variable* output : node.outputs) {
      if (output != nullptr) is_computed[output->id] = true;
    }
  }
  for (size_t i = 0; i < model.outputs.size(); ++i) {
    const size_t id = model.graph.outputs[i]->id;
    const std::string& name = model.outputs[i].name;
    if (unique_.reserve(name) && is_computed[id] && names_[id].empty()) names_[id] = name;
  }
}

std::string ExportNames::of(const Variable* variable) {
  if (variable == nullptr) return {};
  std::string& name = names_[variable->id];
  if (name.empty()) name = unique_.like(variable->name);
  return name;
}

void ExportNames::keep_random_names(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    for (const Graph* subgraph : node.subgraphs()) keep_random_names(*subgraph);
    if (!operator_of(node).has(kRandom)) continue;
    for (const Variable* output : node.outputs) {
      if (output == nullptr) continue;
      names_[output->id] = output == node.outputs[0] ? node.stream() : output->name;
      unique_.reserve(names_[output->id]);
    }
  }
}

}  // namespace isonnx
