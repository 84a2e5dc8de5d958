#include "optimizer/evaluate.h"

#include <algorithm>
#include <utility>

#include "executor/executor.h"
#include "optimizer/lower/lower.h"

namespace isonnx {
namespace {

bool is_view_of_input(const Tensor& tensor, const Node& node) {
  return std::ranges::any_of(node.inputs, [&](const Variable* input) {
    if (input == nullptr || !input->constant) return false;
    const std::shared_ptr<void>& storage = input->constant->storage();
    return !storage.owner_before(tensor.storage()) && !tensor.storage().owner_before(storage);
  });
}

}  // namespace

std::vector<Value> evaluate(const Node& node, Numerics numerics, size_t memory_limit,
                            double& work) {
  const Job job({.own_memory = memory_limit, .work = &work});
  Model model;
  Node& copy = model.graph.nodes.emplace_back(node);
  for (Variable*& input : copy.inputs) {
    if (input == nullptr) continue;
    const Variable& original = *input;
    input = model.add_variable(original.name, original.type);
    input->constant = original.constant;
    input->unpacked_shape = original.unpacked_shape;
  }
  std::vector<size_t> positions;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (!node.has_output(i)) continue;
    copy.outputs[i] = model.add_variable(node.outputs[i]->name, node.outputs[i]->type);
    model.graph.outputs.push_back(copy.outputs[i]);
    positions.push_back(i);
  }

  lower(model);
  const Plan plan = make_plan(model, nullptr);
  Executor executor(plan, {.instruction_set = &find_instruction_set(""), .numerics = numerics});
  std::vector<Value> results(node.outputs.size());
  const auto keep = [&](size_t index, Value value) {
    // Delivery gives the NaNs that a kernel made the same bits on every target.
    const bool can_stay = value.is_tensor() && is_view_of_input(value.tensor(), node);
    results[positions[index]] =
        can_stay ? std::move(value) : executor.workspace().deliver(std::move(value), {});
  };
  executor.run([](size_t) { return Value(); }, keep, {}, {});
  return results;
}

}  // namespace isonnx
