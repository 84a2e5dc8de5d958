#include "optimizer/chain.h"

#include <algorithm>
#include <utility>

#include "isonnx/error.h"
#include "ops/arguments.h"
#include "ops/elementwise/emit.h"

namespace isonnx::optimizer {
namespace {

using Term = ProgramBuilder::Term;

// A single number becomes part of the program, unless its rank might show in the output's.
std::optional<Term> as_literal(const Node& node, const Variable* input, ProgramBuilder& builder,
                               Analysis& analysis) {
  if (!input->constant) return std::nullopt;
  const Tensor& value = *input->constant;
  const bool is_hidden = std::ranges::any_of(node.inputs, [&](const Variable* other) {
    if (other == nullptr || other->constant) return false;
    const Sizes* shape = analysis.shape(other);
    return value.rank() <= (shape != nullptr ? shape->size() : 0);
  });
  if (value.size() != 1 || !is_hidden || value.type() == ElementType::kUint64) return std::nullopt;
  return is_float(value.type()) ? builder.constant(real_at(value, 0))
                                : builder.integer_constant(integer_at(value, 0));
}

std::optional<Chain> build_chain(std::span<const Node* const> nodes, ElementType type,
                                 Analysis& analysis) {
  ProgramBuilder builder(type);
  std::vector<Variable*> inputs;
  std::vector<Term> results;  // Of the nodes so far.
  const auto term_for = [&](const Node& node, Variable* input) {
    if (input == nullptr) return Term();
    for (size_t i = 0; i < results.size(); ++i) {
      if (nodes[i]->outputs[0] == input) return results[i];
    }
    if (const std::optional<Term> literal = as_literal(node, input, builder, analysis))
      return *literal;
    const auto index = static_cast<size_t>(std::ranges::find(inputs, input) - inputs.begin());
    if (index == inputs.size()) inputs.push_back(input);
    return ProgramBuilder::input(index);
  };
  std::vector<Term> terms;
  for (const Node* node : nodes) {
    terms.clear();
    for (Variable* input : node->inputs) terms.push_back(term_for(*node, input));
    results.push_back(emit_elementwise(*node, builder, terms));
  }
  const std::optional<Program> program = builder.try_finish(results.back());
  if (!program || inputs.size() > kMaxProgramInputs) return std::nullopt;
  return Chain{*program, std::move(inputs)};
}

}  // namespace

void Chain::move_to_front(const Variable* input) {
  const auto index = static_cast<size_t>(std::ranges::find(inputs, input) - inputs.begin());
  std::swap(inputs[0], inputs[index]);
  const auto renumber = [index](Operand& operand) {
    if (operand.kind != Operand::Kind::kInput) return;
    if (operand.index == 0) {
      operand.index = static_cast<uint8_t>(index);
    } else if (operand.index == index) {
      operand.index = 0;
    }
  };
  for (Instruction& instruction : program.instructions) {
    std::ranges::for_each(instruction.arguments, renumber);
  }
  renumber(program.result);
}

std::optional<Chain> chain_of(std::span<const Node* const> nodes, Analysis& analysis) {
  const std::optional<ElementwiseForm> last = elementwise_form(*nodes.back(), analysis);
  if (!last) return std::nullopt;
  for (const Node* node : nodes.first(nodes.size() - 1)) {
    const std::optional<ElementwiseForm> form = elementwise_form(*node, analysis);
    if (!form || form->ends_chain || form->program_type != last->program_type) return std::nullopt;
  }
  try {
    return build_chain(nodes, last->program_type, analysis);
  } catch (const Error&) {
    // A bad attribute. Planning will name the node.
    return std::nullopt;
  }
}

std::optional<Chain> chain_of(const Node& node, Analysis& analysis) {
  if (node.domain == kInternalDomain && node.op_type == "Elementwise") {
    return Chain{*node.attribute<std::shared_ptr<const Program>>("program"), node.inputs};
  }
  const Node* const only = &node;
  return chain_of({&only, 1}, analysis);
}

bool is_repeated_in(const Variable* part, const Variable* whole, Analysis& analysis) {
  const Sizes* small = analysis.shape(part);
  const Sizes* large = analysis.shape(whole);
  if (small == nullptr || large == nullptr) return false;
  for (size_t back = 1; back <= large->size(); ++back) {
    const bool is_one = back > small->size() || (*small)[small->size() - back].is(1);
    if (is_one && !(*large)[large->size() - back].is(1)) return true;
  }
  return false;
}

}  // namespace isonnx::optimizer
