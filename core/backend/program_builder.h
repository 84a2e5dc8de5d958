#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "backend/program.h"

namespace isonnx {

// Turns expressions into a Program, and gives them registers.
class ProgramBuilder {
 public:
  struct Term {
    Operand::Kind kind = Operand::Kind::kInput;
    size_t index = 0;
  };

  explicit ProgramBuilder(ElementType compute_type) : type_(compute_type) {}

  ElementType type() const { return type_; }

  static Term input(size_t index) { return {Operand::Kind::kInput, index}; }
  Term constant(double value);  // Rounded to the program's type.
  Term integer_constant(int64_t value);

  Term apply(Opcode opcode, Term a) { return apply(opcode, a, a, a); }
  Term apply(Opcode opcode, Term a, Term b) { return apply(opcode, a, b, b); }
  Term apply(Opcode opcode, Term a, Term b, Term c);

  // Nothing if the program would pass one of the limits in program.h.
  std::optional<Program> try_finish(Term result) const;
  Program finish(Term result) const;

 private:
  struct Step {
    Opcode opcode;
    Term arguments[3];
  };

  Term add_constant(ProgramConstant value);

  ElementType type_;
  std::vector<Step> steps_;
  std::vector<ProgramConstant> constants_;
};

}  // namespace isonnx
