// Joins a MatMul, a Softmax along the last axis and the MatMul that reads it, with the elementwise
// nodes between them. The scores then exist only a few rows at a time.
//
// Keeps bits: each row goes through the same chains, programs and Softmax as before. Nothing is
// rescaled on the way, as it is in flash attention.
#include <algorithm>
#include <memory>
#include <unordered_map>
#include <utility>

#include "optimizer/analysis/uses.h"
#include "optimizer/fusion.h"
#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {
namespace {

// Constant weights gain more from being packed once.
bool is_plain_product(const Node* node) {
  return node != nullptr && node->is("MatMul") && node->input_type(0) == ElementType::kFloat32 &&
         !node->inputs[1]->constant;
}

std::vector<int64_t> permutation_of(const Node& node, std::string_view attribute) {
  return node.attribute_or<std::vector<int64_t>>(attribute, {});
}

// Those of its epilogue.
std::span<Variable* const> operands_of(const Node& product) {
  return std::span(product.inputs).subspan(std::min<size_t>(3, product.inputs.size()));
}

class AttentionFusion {
 public:
  AttentionFusion(const UseCounts& uses, Analysis& analysis) : uses_(uses), analysis_(analysis) {}

  int64_t run(Graph& graph) {
    int64_t fused = 0;
    for (Node& node : graph.nodes) {
      if (is_plain_product(&node) && permutation_of(node, "perm_a").empty() && fuse(node)) ++fused;
      if (node.outputs.size() == 1 && node.has_output(0)) producers_[node.outputs[0]->id] = &node;
    }
    remove_emptied_nodes(graph);
    return fused;
  }

 private:
  // Null unless just one input reads the variable.
  Node* private_producer(const Variable* variable) const {
    const auto found = producers_.find(variable->id);
    return found != producers_.end() && uses_[variable->id] == 1 ? found->second : nullptr;
  }

  bool is_row_softmax(const Node* node) {
    if (node == nullptr || !node->is("Softmax")) return false;
    const auto axis = node->attribute<int64_t>("axis");
    const Sizes* shape = analysis_.shape(node->inputs[0]);
    return axis == -1 || (shape != nullptr && axis == std::ssize(*shape) - 1);
  }

  bool fuse(Node& last) {
    Node* softmax = private_producer(last.inputs[0]);
    Node* between = nullptr;
    std::optional<Chain> after;
    if (softmax != nullptr && !softmax->is("Softmax")) {
      after = chain_of(*softmax, analysis_);
      if (!after || after->inputs.size() != 1 || after->program.type != ElementType::kFloat32)
        return false;
      between = std::exchange(softmax, private_producer(after->inputs[0]));
    }
    if (!is_row_softmax(softmax)) return false;
    Node* first = private_producer(softmax->inputs[0]);
    if (!is_plain_product(first)) return false;

    Node node{.op_type = "SoftmaxProduct",
              .domain = std::string(kInternalDomain),
              .name = last.label(),
              .inputs = {first->inputs[0], first->inputs[1], last.inputs[1]},
              .outputs = last.outputs};
    for (const Node* product : {first, &last}) {
      for (Variable* operand : operands_of(*product)) node.inputs.push_back(operand);
    }
    node.attributes["operands"] = int64_t{std::ssize(operands_of(*first))};
    node.attributes["perm_queries"] = permutation_of(*first, "perm_a");
    node.attributes["perm_keys"] = permutation_of(*first, "perm_b");
    node.attributes["perm_values"] = permutation_of(last, "perm_b");
    if (const Attribute* program = first->find("epilogue")) node.attributes["before"] = *program;
    if (const Attribute* program = last.find("epilogue")) node.attributes["epilogue"] = *program;
    if (after) node.attributes["after"] = std::make_shared<const Program>(after->program);

    for (Node* joined : {first, softmax, between}) {
      if (joined != nullptr) *joined = {};
    }
    last = std::move(node);
    return true;
  }

  const UseCounts& uses_;
  Analysis& analysis_;
  std::unordered_map<size_t, Node*> producers_;  // By the id of their output.
};

}  // namespace

int64_t fuse_attention(Model& model, Analysis& analysis) {
  const UseCounts uses = count_uses(model);
  int64_t fused = 0;
  for_each_graph(model.graph,
                 [&](Graph& graph) { fused += AttentionFusion(uses, analysis).run(graph); });
  return fused;
}

}  // namespace isonnx::optimizer
