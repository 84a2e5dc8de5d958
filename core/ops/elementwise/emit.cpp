#include "ops/elementwise/emit.h"

#include <vector>

#include "base/elements.h"
#include "ops/elementwise/formulas.h"
#include "ops/registry.h"

namespace isonnx {
namespace {

using enum ElementType;

bool is_number(ElementType type) { return is_float(type) || is_integer(type) || type == kBool; }

bool needs_rounding(const Node& node, ElementType program) {
  const ElementType output = node.output_type(0);
  if (output == program || output == kBool) return false;
  // The bounds that an old Clip has as attributes need not be halves.
  return operator_of(node).formula.kind != Formula::Kind::kChoice ||
         (is_half(output) && !node.attributes.empty());
}

bool can_round(ElementType program, ElementType output) {
  return is_float(program) ? is_half(output) : is_integer(output);
}

Expression rounded(Expression x, ElementType type) {
  if (type == kFloat16) return x.apply(Opcode::kRoundToFloat16);
  if (type == kBFloat16) return x.apply(Opcode::kRoundToBFloat16);
  const Expression spare_bits = x.integer(64 - bits_of(type));
  if (is_signed_integer(type)) {
    return x.apply(Opcode::kShiftLeft, spare_bits).apply(Opcode::kShiftRight, spare_bits);
  }
  return x.apply(Opcode::kBitwiseAnd, x.integer((int64_t{1} << bits_of(type)) - 1));
}

}  // namespace

std::optional<ElementwiseForm> elementwise_form(const Node& node, Analysis& analysis) {
  const Formula& formula = operator_of(node).formula;
  if (formula.emit == nullptr || !node.has_output(0)) return std::nullopt;
  const bool applies =
      formula.applies != nullptr ? formula.applies(node, analysis) : !aligns_by_axis(node);
  const ElementType output = node.output_type(0);
  // A program has one NarrowingRule, which a chain leaves at its default.
  const bool narrows =
      formula.kind == Formula::Kind::kCast && is_float(output) && bits_of(output) <= 8;
  if (!applies || narrows || node.inputs.size() > kMaxProgramInputs ||
      !is_number(node.input_type(0)) || !is_number(output)) {
    return std::nullopt;
  }
  const ElementType program = program_type_of(node);
  return ElementwiseForm{program, needs_rounding(node, program) && !can_round(program, output)};
}

ProgramBuilder::Term emit_elementwise(const Node& node, ProgramBuilder& builder,
                                      std::span<const ProgramBuilder::Term> inputs) {
  const Formula& formula = operator_of(node).formula;
  std::vector<Expression> operands;
  operands.reserve(inputs.size());
  for (const ProgramBuilder::Term term : inputs) operands.emplace_back(builder, term);
  const Expression result = formula.emit(node, operands);
  const ElementType output = node.output_type(0);
  const bool rounds = needs_rounding(node, builder.type()) && can_round(builder.type(), output);
  return (rounds ? rounded(result, output) : result).term();
}

}  // namespace isonnx
