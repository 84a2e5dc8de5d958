// Groups elementwise nodes with the reductions along the last axis between them, as in a
// spelled-out LayerNorm, RMSNorm or Softmax. The group then runs on a few rows at a time.
//
// Keeps bits: no row depends on another, and each goes through the original nodes' own programs and
// sums. The group is never swapped for the operator that it resembles.
#include <algorithm>
#include <memory>

#include "ops/reduction/row_group.h"
#include "ops/registry.h"
#include "optimizer/chain.h"
#include "optimizer/passes/passes.h"
#include "optimizer/pattern.h"

namespace isonnx::optimizer {
namespace {

std::optional<Reduction> reduction_of(const Node& node) { return operator_of(node).axes.reduction; }

// A constant must have one row, and anything else the rows of `result`.
bool has_fitting_rows(const Variable* input, const Sizes& result, Analysis& analysis) {
  const Sizes* shape = analysis.shape(input);
  if (shape == nullptr || input->type.element != ElementType::kFloat32) return false;
  if (!input->constant) {
    return shape->size() == result.size() &&
           std::equal(result.begin(), result.end() - 1, shape->begin());
  }
  return shape->empty() ||
         (shape->size() <= result.size() &&
          std::all_of(shape->begin(), shape->end() - 1, [](Size size) { return size.is(1); }));
}

bool is_row_wise(const Node& node, const Match& match) {
  Analysis& analysis = *match.analysis;
  const Sizes* result = analysis.shape(node.outputs[0]);
  if (result == nullptr || result->empty() || node.output_type(0) != ElementType::kFloat32) {
    return false;
  }
  const auto fits = [&](const Variable* input) {
    return has_fitting_rows(input, *result, analysis);
  };
  const auto is_computed = [](const Variable* input) { return !input->constant; };
  if (reduction_of(node)) {
    return node.flag("keepdims") && fits(node.inputs[0]) && is_computed(node.inputs[0]) &&
           operator_of(node).axes.named(node, result->size(), analysis) ==
               Axes{std::ssize(*result) - 1};
  }
  const std::optional<Chain> chain = chain_of(node, analysis);
  return chain && chain->program.type == ElementType::kFloat32 &&
         std::ranges::all_of(chain->inputs, fits) &&
         std::ranges::any_of(chain->inputs, is_computed);
}

bool joins_group(const Node& node, const Match& match) {
  return match.nodes.size() <= kMaxRowSteps && is_row_wise(node, match);
}

std::optional<Node> fuse(const Match& match) {
  const std::span<const Node* const> group = match.nodes;
  const auto reduces = [](const Node* node) { return reduction_of(*node).has_value(); };
  if (group.size() == 1 || std::ranges::none_of(group, reduces)) return std::nullopt;
  // The first node reads nothing from the group, so it has an input with the group's rows.
  std::vector<Variable*> inputs{*std::ranges::find_if(
      group.front()->inputs, [](const Variable* input) { return input && !input->constant; })};
  const auto operand_for = [&](Variable* variable) -> int64_t {
    for (size_t step = 0; step < group.size(); ++step) {
      if (group[step]->outputs[0] == variable) return -1 - static_cast<int64_t>(step);
    }
    if (std::ranges::count(inputs, variable) == 0) inputs.push_back(variable);
    return std::ranges::find(inputs, variable) - inputs.begin();
  };
  std::vector<RowStep> steps;
  for (const Node* node : group) {
    RowStep& step = steps.emplace_back();
    if (const std::optional<Chain> chain = chain_of(*node, *match.analysis)) {
      step.program = std::make_shared<const Program>(chain->program);
      for (Variable* input : chain->inputs) step.operands.push_back(operand_for(input));
    } else {
      step.reduction = reduction_of(*node).value_or(Reduction::kSum);
      step.operands = {operand_for(node->inputs[0])};
    }
  }
  return row_group_node(std::move(inputs), steps);
}

}  // namespace

int64_t fuse_row_groups(Model& model, Analysis& analysis) {
  return fuse_matches(model, analysis, any_op().where(is_row_wise).grown(joins_group), fuse);
}

}  // namespace isonnx::optimizer
