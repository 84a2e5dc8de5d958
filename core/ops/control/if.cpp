// The importer has matched the branches' outputs with the node's.
#include <array>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ops/arguments.h"
#include "ops/definition.h"

namespace isonnx {
namespace {

Operator make_if(const Node& node) {
  return [then_branch = node.subgraph("then_branch"),
          else_branch = node.subgraph("else_branch")](Context& context) {
    const bool condition = scalar_integer(context.host_input(0), "the condition") != 0;
    // Only an If with unusually many outputs allocates.
    std::array<Value, 8> few;
    std::vector<Value> many(context.output_count() > few.size() ? context.output_count() : 0);
    const std::span<Value> outputs(many.empty() ? few.data() : many.data(), context.output_count());
    context.run_graph(condition ? *then_branch : *else_branch, {}, outputs);
    for (size_t i = 0; i < outputs.size(); ++i) context.set_output(i, std::move(outputs[i]));
  };
}

// What both branches agree on.
MaybeSizes common_shape(Inference& at, size_t output) {
  const Sizes* left = at.analysis.shape(at.node.subgraph("then_branch")->outputs[output]);
  const Sizes* right = at.analysis.shape(at.node.subgraph("else_branch")->outputs[output]);
  if (left == nullptr || right == nullptr || left->size() != right->size()) return std::nullopt;
  Sizes shape = *left;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != (*right)[axis]) shape[axis] = at.unknown();
  }
  return shape;
}

MaybeSizes branch_shapes(Inference& at) {
  for (size_t i = 1; i < at.node.outputs.size(); ++i) at.set_shape(i, common_shape(at, i));
  return common_shape(at, 0);
}

constexpr OperatorDef kOperators[] = {
    {.name = "If",
     .shape = branch_shapes,
     .traits = kNoArithmetic | kSizedByValues,
     .make = make_if},
};

}  // namespace

OperatorTable if_operators() { return kOperators; }

}  // namespace isonnx
