// Puts constant weights into the order in which the kernels read them, once instead of in each run.
// An original goes as soon as its last reader is packed, so that a model is never held twice.
// Large matrices of halves are widened only here, one at a time, as most are then packed narrow.
//
// Keeps bits: elements only move, and operators pack other weights in the same way as they run.
#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/memory.h"
#include "isonnx/error.h"
#include "ops/registry.h"
#include "ops/tensor_work.h"
#include "optimizer/passes/passes.h"
#include "optimizer/signature.h"
#include "optimizer/uses.h"

namespace isonnx::optimizer {
namespace {

// For each input of a node: the packed variable, or null.
using PackedInputs = std::vector<Variable*>;

// Equal for nodes that pack the same weights in the same way.
std::optional<std::string> packing_key(Node node, const WeightLayout& layout) {
  Variable computed{SIZE_MAX - 1};
  for (Variable*& input : node.inputs) {
    if (input != nullptr && !input->constant) input = &computed;
  }
  node.attributes["epilogue"] = int64_t{node.find("epilogue") != nullptr};
  // Only ever compared for equality.
  node.attributes["layout"] = static_cast<int64_t>(reinterpret_cast<intptr_t>(&layout));
  return signature_of(node);
}

PackedInputs pack_inputs(const Node& node, Model& model, Kernels& host,
                         const WeightLayout& layout) {
  PackedInputs packed(node.inputs.size());
  for (size_t i = 0; i < packed.size(); ++i) {
    const Tensor* original = node.constant_input(i);
    if (original == nullptr) continue;
    std::optional<Tensor> weights;
    try {
      weights = operator_of(node).pack(node, i, host, layout);
    } catch (const Error&) {
      // Weights that make no sense are reported when the node is planned or run.
      return PackedInputs(node.inputs.size());
    }
    if (!weights) continue;
    packed[i] = model.add_variable(node.inputs[i]->name, node.inputs[i]->type);
    packed[i]->is_finite = has_finite_sum(host, *weights);
    packed[i]->constant = std::move(weights);
    packed[i]->unpacked_shape = original->shape();
  }
  return packed;
}

void fold_widening(Node& cast, UseCounts& uses, Kernels& host) {
  Variable& halves = *cast.inputs[0];
  Tensor wide = allocate_tensor(ElementType::kFloat32, halves.constant.value().shape());
  convert_into(host, halves.constant.value(), wide);
  cast.outputs[0]->constant = std::move(wide);
  if (--uses[halves.id] == 0) halves.constant.reset();
  cast = Node();
}

}  // namespace

int64_t pack_weights(Model& model, const OptimizerTarget& target) {
  UseCounts uses = count_uses(model);
  std::unordered_map<std::string, PackedInputs> shared;
  int64_t count = 0;
  for_each_graph(model.graph, [&](Graph& graph) {
    for (Node& node : graph.nodes) {
      if (widens_matrix(node)) fold_widening(node, uses, target.host);
      if (node.op_type.empty() || operator_of(node).pack == nullptr) continue;
      const WeightLayout& layout = target.layout_for(node);
      std::optional<std::string> key = packing_key(node, layout);
      if (!key) continue;
      PackedInputs& packed = shared[std::move(*key)];
      if (packed.empty()) packed = pack_inputs(node, model, target.host, layout);
      for (size_t i = 0; i < packed.size(); ++i) {
        if (packed[i] == nullptr) continue;
        Variable* original = std::exchange(node.inputs[i], packed[i]);
        if (--uses[original->id] == 0) original->constant.reset();
        ++count;
      }
    }
    std::erase_if(graph.nodes, [](const Node& node) { return node.op_type.empty(); });
  });
  return count;
}

}  // namespace isonnx::optimizer
