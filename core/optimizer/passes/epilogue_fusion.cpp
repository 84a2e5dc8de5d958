// Lets a product run the elementwise chain that follows it, on each tile while that is in cache.
//
// Keeps bits: the dot products are finished and rounded first, and the chain's program is
// unchanged. Operands of shapes that the kernels cannot take make the operator run it afterwards.
#include <algorithm>
#include <memory>
#include <unordered_map>
#include <utility>

#include "optimizer/analysis/operator_kinds.h"
#include "optimizer/analysis/uses.h"
#include "optimizer/fusion.h"
#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {
namespace {

// The node input at which an epilogue's operands start, or 0 if the node takes no epilogue.
size_t first_operand_of(const Node& node) {
  if (node.is("MatMulInteger")) return 4;
  if (node.output_type(0) != ElementType::kFloat32) return 0;
  if (is_block_matmul(node)) return 6;
  const bool convolves = is_one_of(node, {"Conv", "ConvTranspose"}) && node.flag("channels_last");
  return convolves || is_one_of(node, {"MatMul", "Gemm"}) ? 3 : 0;
}

void move_input_to_front(Chain& chain, size_t index) {
  std::swap(chain.inputs[0], chain.inputs[index]);
  const auto renumber = [index](Operand& operand) {
    if (operand.kind != Operand::Kind::kInput) return;
    if (operand.index == 0) {
      operand.index = static_cast<uint8_t>(index);
    } else if (operand.index == index) {
      operand.index = 0;
    }
  };
  for (Instruction& instruction : chain.program.instructions) {
    std::ranges::for_each(instruction.arguments, renumber);
  }
  renumber(chain.program.result);
}

class EpilogueFusion {
 public:
  EpilogueFusion(const UseCounts& uses, Analysis& analysis) : uses_(uses), analysis_(analysis) {}

  int64_t run(Graph& graph) {
    int64_t fused = 0;
    for (Node& node : graph.nodes) {
      if (!node.has_output(0)) continue;
      if (first_operand_of(node) > 0) {
        products_[node.outputs[0]->id] = &node;
      } else if (Node* product = product_before(node); product && fuse(*product, node)) {
        ++fused;
      }
    }
    remove_emptied_nodes(graph);
    return fused;
  }

 private:
  // Of two, as in a residual block, the later one: the other's result is then ready.
  Node* product_before(const Node& node) {
    Node* latest = nullptr;
    for (const Variable* input : node.inputs) {
      const auto found = input != nullptr ? products_.find(input->id) : products_.end();
      if (found != products_.end() && uses_[input->id] == std::ranges::count(node.inputs, input) &&
          !is_repeated_in(input, node.outputs[0], analysis_)) {
        latest = latest != nullptr ? std::max(latest, found->second) : found->second;
      }
    }
    return latest;
  }

  // The product moves to the place of the chain, where all the operands exist.
  bool fuse(Node& product, Node& node) {
    std::optional<Chain> chain = chain_of(node, analysis_);
    if (!chain || chain->program.type != ElementType::kFloat32 ||
        node.output_type(0) != ElementType::kFloat32) {
      return false;
    }
    std::vector<Variable*>& inputs = chain->inputs;
    move_input_to_front(*chain, std::ranges::find(inputs, product.outputs[0]) - inputs.begin());
    if (!std::all_of(inputs.begin() + 1, inputs.end(), [](const Variable* operand) {
          return operand->type.element == ElementType::kFloat32;
        })) {
      return false;
    }
    product.name = product.label();
    product.inputs.resize(first_operand_of(product));
    product.inputs.insert(product.inputs.end(), inputs.begin() + 1, inputs.end());
    product.attributes["epilogue"] = std::make_shared<const Program>(chain->program);
    product.outputs = node.outputs;
    node = std::exchange(product, {});
    return true;
  }

  const UseCounts& uses_;
  Analysis& analysis_;
  std::unordered_map<size_t, Node*> products_;  // By the id of their output.
};

}  // namespace

int64_t fuse_epilogues(Model& model, Analysis& analysis) {
  const UseCounts uses = count_uses(model);
  int64_t fused = 0;
  for_each_graph(model.graph,
                 [&](Graph& graph) { fused += EpilogueFusion(uses, analysis).run(graph); });
  return fused;
}

}  // namespace isonnx::optimizer
