#include "backend/program_builder.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/fail.h"

namespace isonnx {

ProgramBuilder::Term ProgramBuilder::constant(double value) {
  if (!is_float(type_)) return integer_constant(static_cast<int64_t>(value));
  return add_constant({.real = type_ == ElementType::kFloat32 ? static_cast<float>(value) : value});
}

ProgramBuilder::Term ProgramBuilder::integer_constant(int64_t value) {
  if (type_ == ElementType::kFloat32) return constant(static_cast<float>(value));
  if (type_ == ElementType::kFloat64) return constant(static_cast<double>(value));
  return add_constant({.integer = value});
}

ProgramBuilder::Term ProgramBuilder::add_constant(ProgramConstant value) {
  for (size_t i = 0; i < constants_.size(); ++i) {
    if (std::bit_cast<int64_t>(constants_[i]) == std::bit_cast<int64_t>(value)) {
      return {Operand::Kind::kConstant, i};
    }
  }
  constants_.push_back(value);
  return {Operand::Kind::kConstant, constants_.size() - 1};
}

ProgramBuilder::Term ProgramBuilder::apply(Opcode opcode, Term a, Term b, Term c) {
  steps_.push_back({opcode, {a, b, c}});
  return {Operand::Kind::kRegister, steps_.size() - 1};
}

std::optional<Program> ProgramBuilder::try_finish(Term result) const {
  if (steps_.size() > kMaxProgramLength || constants_.size() > kMaxProgramConstants) {
    return std::nullopt;
  }
  std::array<size_t, kMaxProgramLength> last_use{};
  bool inputs_fit = true;
  const auto note_use = [&](Term term, size_t step) {
    if (term.kind == Operand::Kind::kRegister) last_use[term.index] = step;
    if (term.kind == Operand::Kind::kInput && term.index >= kMaxProgramInputs) inputs_fit = false;
  };
  for (size_t i = 0; i < steps_.size(); ++i) {
    for (const Term argument : steps_[i].arguments) note_use(argument, i);
  }
  note_use(result, steps_.size());
  if (!inputs_fit) return std::nullopt;

  Program program;
  program.type = type_;
  program.constants.append(constants_);
  const auto operand_of = [&](Term term) -> Operand {
    if (term.kind != Operand::Kind::kRegister) return {term.kind, static_cast<uint8_t>(term.index)};
    return {term.kind, program.instructions[term.index].target};
  };
  std::array<size_t, kMaxProgramRegisters> busy_until{};
  for (size_t i = 0; i < steps_.size(); ++i) {
    const auto free =
        std::find_if(busy_until.begin(), busy_until.end(), [i](size_t end) { return end <= i; });
    if (free == busy_until.end()) return std::nullopt;
    *free = last_use[i];
    const auto& [a, b, c] = steps_[i].arguments;
    program.instructions.push_back({steps_[i].opcode,
                                    static_cast<uint8_t>(free - busy_until.begin()),
                                    {operand_of(a), operand_of(b), operand_of(c)}});
  }
  program.result = operand_of(result);
  return program;
}

Program ProgramBuilder::finish(Term result) const {
  const std::optional<Program> program = try_finish(result);
  if (!program) fail(ErrorCode::kInternal, "an elementwise program is too large");
  return *program;
}

}  // namespace isonnx
