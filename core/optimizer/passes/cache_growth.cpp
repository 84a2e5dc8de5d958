// Lets the keys and values of a spelled-out attention stay in a cache between runs. The Concat that
// they come from grows one, and a graph's other outputs that hold them become one.
//
// Keeps bits: a cache has the same elements as the tensor that it stands for.
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/elements.h"
#include "optimizer/passes/passes.h"
#include "optimizer/uses.h"

namespace isonnx::optimizer {
namespace {

class CacheFinder {
 public:
  CacheFinder(Model& model, Graph& graph, Analysis& analysis)
      : model_(model), graph_(graph), analysis_(analysis), producers_(graph) {}

  int64_t run() {
    int64_t count = 0;
    for (const Node& node : graph_.nodes) {
      if (node.domain != kInternalDomain || node.op_type != "SoftmaxProduct") continue;
      for (const Variable* operand : {node.inputs[1], node.inputs[2]}) {
        attended_.insert(origin_of(operand));
        count += grow(producers_.of(unwidened(operand))) ? 1 : 0;
      }
    }
    std::vector<Node> added;
    for (Variable*& output : graph_.outputs) {
      if (should_keep(output)) keep(output, added);
    }
    for (Node& node : added) graph_.nodes.push_back(std::move(node));
    return count + std::ssize(added);
  }

 private:
  template <typename Pointer>
  Pointer unwidened(Pointer variable) const {
    const Node* producer = producers_.of(variable);
    return producer != nullptr && widens_halves(*producer) ? producer->inputs[0] : variable;
  }

  // An exporter may give the keys one transpose for the output, and another for the product.
  const Variable* origin_of(const Variable* variable) const {
    for (int step = 0; step < 6; ++step) {
      const Node* node = producers_.of(variable);
      if (node == nullptr || !(node->is("Transpose") || node->is("Reshape") || node->is("Cast")))
        break;
      variable = node->inputs[0];
    }
    return variable;
  }

  bool grow(Node* concat) {
    if (concat == nullptr || !concat->is("Concat") || concat->inputs.size() != 2) return false;
    const Sizes* shape = analysis_.shape(concat->outputs[0]);
    const auto axis = concat->attribute_or<int64_t>("axis", 1);
    if (axis != -2 && (shape == nullptr || axis != std::ssize(*shape) - 2)) return false;
    concat->lowered_from = std::exchange(concat->op_type, "GrowCache");
    concat->domain = kInternalDomain;
    concat->attributes["axis"] = axis;
    return true;
  }

  bool should_keep(const Variable* output) const {
    const Sizes* shape = analysis_.shape(output);
    const Node* producer = producers_.of(unwidened(output));
    return shape != nullptr && shape->size() == 4 && !output->constant &&
           attended_.contains(origin_of(output)) &&
           (is_half(output->type.element) || output->type.element == ElementType::kFloat32) &&
           (producer == nullptr || producer->op_type != "GrowCache");
  }

  // Halves stay halves in the cache, and only appear widened.
  void keep(Variable*& output, std::vector<Node>& added) {
    const auto pass_through = [&](Node node, Variable* input, ValueType type) {
      node.inputs = {input};
      node.outputs = {model_.add_variable(output->name, type)};
      node.outputs[0]->is_inner = true;
      return added.emplace_back(std::move(node)).outputs[0];
    };
    Variable* source = unwidened(output);
    Variable* kept = pass_through({.op_type = "KeepCache", .domain = std::string(kInternalDomain)},
                                  source, source->type);
    output = source == output ? kept : pass_through(*producers_.of(output), kept, output->type);
  }

  Model& model_;
  Graph& graph_;
  Analysis& analysis_;
  Producers producers_;
  std::unordered_set<const Variable*> attended_;
};

}  // namespace

int64_t grow_caches(Model& model, Analysis& analysis) {
  int64_t count = 0;
  for_each_graph(model.graph,
                 [&](Graph& graph) { count += CacheFinder(model, graph, analysis).run(); });
  return count;
}

}  // namespace isonnx::optimizer
