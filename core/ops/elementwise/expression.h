#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "backend/program_builder.h"

namespace isonnx {

// A term that knows its builder, so that formulas can be written as formulas.
// Each operator is one instruction, and so one rounding. Two operands of one operator must not
// both emit instructions, as C++ leaves their order open: name one of them first.
class Expression {
 public:
  Expression(ProgramBuilder& builder, ProgramBuilder::Term term)
      : builder_(&builder), term_(term) {}

  ProgramBuilder::Term term() const { return term_; }
  ElementType type() const { return builder_->type(); }

  Expression constant(double value) const;
  Expression integer(int64_t value) const;

  Expression apply(Opcode opcode) const;
  Expression apply(Opcode opcode, Expression other) const;
  Expression apply(Opcode opcode, double other) const;
  // This is the condition.
  Expression select(Expression yes, Expression no) const;

  Expression operator+(auto other) const { return apply(Opcode::kAdd, other); }
  Expression operator-(auto other) const { return apply(Opcode::kSub, other); }
  Expression operator*(auto other) const { return apply(Opcode::kMul, other); }
  Expression operator/(auto other) const { return apply(Opcode::kDiv, other); }
  Expression operator<(auto other) const { return apply(Opcode::kLess, other); }
  Expression operator!() const { return apply(Opcode::kEqual, 0.0); }

 private:
  ProgramBuilder* builder_;
  ProgramBuilder::Term term_;
};

// The program of formula(input 0, input 1, ...).
template <size_t kInputs, typename Formula>
Program make_program(ElementType compute_type, const Formula& formula) {
  ProgramBuilder builder(compute_type);
  return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return builder.finish(formula(Expression(builder, ProgramBuilder::input(kIndex))...).term());
  }(std::make_index_sequence<kInputs>());
}

}  // namespace isonnx
