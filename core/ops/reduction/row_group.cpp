#include "ops/reduction/row_group.h"

#include <memory>
#include <utility>
#include "ops/arguments.h"
#include "ops/definition.h"

namespace isonnx {
namespace {

struct RowGroup {
  std::vector<RowStep> steps;
  std::vector<bool> is_constant;  // By input.
};

Shape leading_axes(const Shape& shape) {
  expect_least_rank(shape, 1, "the input");
  return shape.slice(0, shape.size() - 1);
}

RowGroupProblem::Input input_of(Context& context, size_t index, bool is_constant) {
  const Tensor& input = context.input(index);
  const int64_t width = input.rank() > 0 ? input.shape().back() : 1;
  if (!is_constant) {
    expect_shape(leading_axes(input.shape()), leading_axes(context.input_shape(0)), "the rows");
  }
  return {input.data<float>(), width, is_constant ? 0 : width};
}

void run_group(const RowGroup& group, Context& context) {
  InlineVector<RowGroupProblem::Input, kMaxRowSteps * kMaxProgramInputs> inputs;
  for (size_t i = 0; i < group.is_constant.size(); ++i) {
    inputs.push_back(input_of(context, i, group.is_constant[i]));
  }
  InlineVector<int64_t, kMaxRowSteps> widths;
  for (const RowStep& step : group.steps) {
    Shape row{1};
    for (const int64_t operand : step.operands) {
      const int64_t width = operand < 0 ? widths[-1 - operand] : inputs[operand].width;
      if (step.program != nullptr) row = broadcast_shapes(row, {width});
    }
    widths.push_back(row[0]);
  }
  Shape shape = leading_axes(context.input_shape(0));
  const int64_t rows = element_count(shape);
  shape.push_back(widths.back());
  float* output = context.output_in_place(0, shape).data<float>();
  context.host_kernels().row_group({rows, group.steps, widths, inputs, output});
}

Operator make_row_group(const Node& node) {
  RowGroup group;
  for (const Variable* input : node.inputs)
    group.is_constant.push_back(input->constant.has_value());
  for (int64_t i = 0; i < node.attribute<int64_t>("steps"); ++i) {
    group.steps.push_back({node.attribute<std::shared_ptr<const Program>>(text_of("program", i)),
                           static_cast<Reduction>(node.attribute<int64_t>(text_of("reduction", i))),
                           node.attribute<std::vector<int64_t>>(text_of("operands", i))});
  }
  return [group = std::move(group)](Context& context) { run_group(group, context); };
}

constexpr OperatorDef kOperators[] = {
    {.name = "RowGroup", .domain = kInternalDomain, .make = make_row_group},
};

}  // namespace

Node row_group_node(std::vector<Variable*> inputs, std::span<const RowStep> steps) {
  Node node{
      .op_type = "RowGroup", .domain = std::string(kInternalDomain), .inputs = std::move(inputs)};
  node.attributes["steps"] = int64_t{std::ssize(steps)};
  for (size_t i = 0; i < steps.size(); ++i) {
    node.attributes[text_of("program", i)] = steps[i].program;
    node.attributes[text_of("reduction", i)] = static_cast<int64_t>(steps[i].reduction);
    node.attributes[text_of("operands", i)] = steps[i].operands;
  }
  return node;
}

OperatorTable row_group_operators() { return kOperators; }

}  // namespace isonnx
