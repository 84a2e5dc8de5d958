#include "epilogue.h"

#include <bit>
#include <optional>
#include <utility>

#include "launches.h"

namespace isonnx::cuda {
namespace {

using Action = EpilogueStep::Action;
using Source = EpilogueStep::Source;

std::optional<Action> action_of(Opcode opcode, bool value_is_first) {
  switch (opcode) {
    case Opcode::kAdd: return Action::kAdd;
    case Opcode::kSub: return value_is_first ? Action::kSubtract : Action::kSubtractFrom;
    case Opcode::kMul: return Action::kMultiply;
    case Opcode::kDiv: return value_is_first ? std::optional(Action::kDivide) : std::nullopt;
    case Opcode::kMax: return Action::kMaximum;
    case Opcode::kMin: return Action::kMinimum;
    default: return std::nullopt;
  }
}

// The product is version 0 of the value, and step i turns version i into version i + 1.
class StepWriter {
 public:
  explicit StepWriter(const Epilogue& epilogue) : epilogue_(epilogue) {}

  std::optional<EpilogueSteps> write() {
    const Program& program = *epilogue_.program;
    if (program.instructions.size() > EpilogueSteps::kCapacity) return std::nullopt;
    for (const Instruction& instruction : program.instructions) {
      if (!add(instruction)) return std::nullopt;
      versions_[instruction.target] = ++steps_.count;
    }
    if (version_of(program.result) != steps_.count) return std::nullopt;
    return steps_;
  }

 private:
  static constexpr int kNoVersion = -1;

  int version_of(Operand operand) const {
    if (operand.kind == Operand::Kind::kRegister) return versions_[operand.index];
    return operand.kind == Operand::Kind::kInput && operand.index == 0 ? 0 : kNoVersion;
  }

  bool add(const Instruction& instruction) {
    const bool value_is_first = version_of(instruction.arguments[0]) == steps_.count;
    const std::optional<Action> action = action_of(instruction.opcode, value_is_first);
    if (!action) return false;
    if (!value_is_first && version_of(instruction.arguments[1]) != steps_.count) return false;
    EpilogueStep& step = steps_.steps[steps_.count];
    step.action = *action;

    const Operand other = instruction.arguments[value_is_first ? 1 : 0];
    if (const int version = version_of(other); version != kNoVersion) {
      step.source = Source::kSaved;
      return save(version);
    }
    if (other.kind == Operand::Kind::kInput) {
      step.source = Source::kInput;
      step.input = epilogue_.operands[other.index - 1];
      return true;
    }
    step.constant = static_cast<float>(epilogue_.program->constants[other.index].real);
    const bool is_positive_zero = std::bit_cast<uint32_t>(step.constant) == 0;
    if (step.action == Action::kMaximum && is_positive_zero) step.action = Action::kRelu;
    return true;
  }

  // There is one place for an older version, so its uses must not overlap those of another.
  bool save(int version) {
    if (version != saved_ && version <= last_use_of_saved_) return false;
    steps_.steps[version].saves = true;
    saved_ = version;
    last_use_of_saved_ = steps_.count;
    return true;
  }

  const Epilogue& epilogue_;
  EpilogueSteps steps_{};
  int versions_[kMaxProgramRegisters] = {};
  int saved_ = kNoVersion;
  int last_use_of_saved_ = -1;
};

}  // namespace

void with_epilogue(Stream& stream, const Epilogue& epilogue, int64_t rows, int64_t columns,
                   void* output, FunctionRef<void(void* target, const EpilogueSteps&)> multiply,
                   ElementType type) {
  if (rows == 0 || columns == 0) return;
  if (epilogue.program == nullptr) return multiply(output, {});
  constexpr ElementType kType = ElementType::kFloat32;
  const std::optional<EpilogueSteps> steps = StepWriter(epilogue).write();
  if (steps && type == kType) return multiply(output, *steps);

  ElementwiseProblem rest{epilogue.program, {rows, columns}, {}, output, type};
  bool is_in_place = type == kType;
  for (const Epilogue::Input& operand : epilogue.operands) {
    rest.inputs.push_back({operand.data, kType, {operand.row_stride, operand.column_stride}});
    if (operand.data == output) is_in_place = false;
  }
  void* product =
      is_in_place ? output : stream.workspace(Workspace::kResults, rows * columns * sizeof(float));
  rest.inputs.insert(0, {product, kType, {columns, 1}});
  multiply(product, {});
  elementwise(stream, rest);
}

}  // namespace isonnx::cuda
