// Translates a Program into the machine's steps.
#include "cpu/compiled_program.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "cpu/convert.h"

namespace isonnx {
namespace {

constexpr uint8_t kNoSlot = UINT8_MAX;

bool is_commutative(Opcode opcode) {
  using enum Opcode;
  return opcode == kAdd || opcode == kMul || opcode == kMax || opcode == kMin || opcode == kEqual;
}

// Dividing by such a number is multiplying by its reciprocal, exactly.
bool is_moderate_power_of_two(float x) {
  const auto bits = std::bit_cast<uint32_t>(x) & INT32_MAX;
  return (bits & 0x7fffff) == 0 && bits >> 23 >= 1 && bits >> 23 <= 253;
}

Walk walk_of(const MatrixInput& input) {
  if (input.column_stride == 0) return Walk::kPerRow;
  return input.row_stride == 0 ? Walk::kPeriodic : Walk::kAlong;
}

}  // namespace

class ProgramCompiler {
 public:
  ProgramCompiler(CompiledProgram& target, const Program& program,
                  std::span<const MatrixInput> inputs)
      : target_(target),
        program_(program),
        inputs_(inputs),
        is_float32_(program.type == ElementType::kFloat32) {
    std::ranges::fill(input_slots_, kNoSlot);
    for (const ProgramConstant& constant : program.constants) {
      const float narrow = is_float32_ ? static_cast<float>(constant.real) : 0;
      add_constant(is_float32_ ? static_cast<const void*>(&narrow) : &constant);
    }
  }

  void compile() {
    const size_t count = program_.instructions.size();
    // For each instruction, the registers whose earlier values are still read after it.
    unsigned survivors[kMaxProgramLength];
    unsigned live = register_bit(program_.result);
    for (size_t i = count; i-- > 0;) {
      const Instruction& instruction = program_.instructions[i];
      survivors[i] = live &= ~(1U << instruction.target);
      for (int j = 0; j < arity_of(instruction.opcode); ++j) {
        live |= register_bit(instruction.arguments[j]);
      }
    }
    for (size_t i = 0; i < count; ++i) translate(program_.instructions[i], survivors[i]);
    if (slot_of(program_.result) != held_) emit(Action::kLoad, slot_of(program_.result));
    if (is_float32_) mark_phrases();
  }

 private:
  static unsigned register_bit(Operand operand) {
    return operand.kind == Operand::Kind::kRegister ? 1U << operand.index : 0;
  }
  static bool is_constant(uint8_t slot) {
    return slot >= kFirstConstantSlot && slot < kFirstRegisterSlot;
  }

  uint8_t add_constant(const void* value) {
    std::byte* block = block_of(target_.constant_count_);
    if (is_float32_) {
      std::memcpy(block, value, sizeof(float));
    } else {
      for (size_t i = 0; i < kWideBlock; ++i) std::memcpy(block + 8 * i, value, 8);
    }
    return static_cast<uint8_t>(kFirstConstantSlot + target_.constant_count_++);
  }

  std::byte* block_of(size_t constant) const {
    return target_.constants_ + constant * target_.machine_.block * target_.machine_.element_bytes;
  }

  float float_at(uint8_t slot) const {
    float value = 0;
    std::memcpy(&value, block_of(slot - kFirstConstantSlot), sizeof(value));
    return value;
  }

  uint8_t slot_of(Operand operand) {
    if (operand.kind == Operand::Kind::kRegister) return kFirstRegisterSlot + operand.index;
    if (operand.kind == Operand::Kind::kConstant) return kFirstConstantSlot + operand.index;
    uint8_t& slot = input_slots_[operand.index];
    if (slot != kNoSlot) return slot;
    const MatrixInput& input = inputs_[operand.index];
    if (!input.is_uniform) {
      target_.walks_[operand.index] = walk_of(input);
      return slot = operand.index;
    }
    if (input.type == program_.type) return slot = add_constant(input.data);
    alignas(8) std::byte value[8];
    convert_to_program_type(target_.lanes_, input.type, input.data, program_.type, value, 1);
    return slot = add_constant(value);
  }

  void emit(Action action, uint8_t slot, Opcode opcode = {}, float value = 0) {
    // Most float32 constants travel in their steps, so a block is filled only when one is read.
    if (is_float32_ && is_constant(slot) && action < Action::kSquare) {
      const float constant = float_at(slot);
      target_.lanes_.copy_words(
          {&constant, 0, 0, block_of(slot - kFirstConstantSlot), 0, 1, 1, target_.machine_.block});
    }
    const Walk walk = slot < kFirstConstantSlot ? target_.walks_[slot] : Walk::kStill;
    target_.steps_.push_back({action, opcode, slot, walk, value});
  }

  // The action for `accumulator opcode value`, or kCall if there is none. It may replace the value.
  static Action value_action_for(Opcode opcode, float& value, bool may_be_negative_zero) {
    using enum Action;
    const bool is_plain_bound = value > 0 || value < 0;
    switch (opcode) {
      case Opcode::kAdd: return kAddValue;
      case Opcode::kSub: value = -value; return kAddValue;
      case Opcode::kMul: return kMulValue;
      case Opcode::kDiv:
        if (!is_moderate_power_of_two(value)) return kDivValue;
        value = 1 / value;
        return kMulValue;
      case Opcode::kPow: return value == 2 ? kSquare : kCall;
      case Opcode::kMin: return is_plain_bound ? kAtMost : kCall;
      case Opcode::kMax:
        if (std::bit_cast<int32_t>(value) == 0) return may_be_negative_zero ? kRelu : kAtLeast;
        return is_plain_bound ? kAtLeast : kCall;
      default: return kCall;
    }
  }

  // The action for `accumulator opcode operand`.
  Action action_for(Opcode opcode) const {
    const Action action = [&] {
      using enum Action;
      switch (opcode) {
        case Opcode::kAdd: return kAdd;
        case Opcode::kSub: return kSub;
        case Opcode::kMul: return kMul;
        case Opcode::kSelect: return kSelect;
        case Opcode::kDiv: return kDiv;
        case Opcode::kMax: return kMax;
        case Opcode::kMin: return kMin;
        case Opcode::kLess: return kLess;
        case Opcode::kEqual: return kEqual;
        case Opcode::kAbs: return kAbs;
        case Opcode::kRound: return kRound;
        case Opcode::kRoundNumber: return kRoundNumber;
        case Opcode::kRoundToFloat16: return kRoundToFloat16;
        case Opcode::kIfNegative: return kIfNegative;
        default: return kCall;
      }
    }();
    return is_float32_ ? action : std::min(action, Action::kCall);
  }

  // A sum is -0 only if both its terms are.
  bool may_be_negative_zero(uint8_t slot) const {
    if (slot != held_) return true;
    const MachineStep& last = target_.steps_.back();
    return last.action != Action::kAddValue || std::bit_cast<int32_t>(last.value) == INT32_MIN;
  }

  // The action for `b opcode accumulator`, or kCall if there is none.
  Action swapped_action_for(Opcode opcode) const {
    if (is_float32_ && opcode == Opcode::kSub) return Action::kSubFrom;
    if (is_float32_ && opcode == Opcode::kDiv) return Action::kDivInto;
    return is_float32_ && opcode == Opcode::kLess ? Action::kGreater : Action::kCall;
  }

  void translate(const Instruction& instruction, unsigned survivors) {
    const Opcode opcode = instruction.opcode;
    const int arity = arity_of(opcode);
    uint8_t a = slot_of(instruction.arguments[0]);
    uint8_t b = arity > 1 ? slot_of(instruction.arguments[1]) : kNoSlot;
    const uint8_t c = arity > 2 ? slot_of(instruction.arguments[2]) : kNoSlot;
    Action action = Action::kSquare;
    float value = 0;
    if (is_float32_ && opcode == Opcode::kMul && a == b) {
      b = kNoSlot;
    } else if (b == held_ && swapped_action_for(opcode) != Action::kCall) {
      std::swap(a, b);
      action = swapped_action_for(opcode);
    } else {
      if (is_commutative(opcode) && (b == held_ || is_constant(a))) std::swap(a, b);
      action = Action::kCall;
      if (is_float32_ && is_constant(b)) {
        value = float_at(b);
        action = value_action_for(opcode, value, may_be_negative_zero(a));
      }
      if (action == Action::kCall) action = action_for(opcode);
    }
    if (held_ != kNoSlot &&
        (b == held_ || c == held_ || (survivors >> (held_ - kFirstRegisterSlot) & 1) != 0)) {
      emit(Action::kStore, held_);
    }
    if (a != held_) emit(Action::kLoad, a);
    emit(action, b == kNoSlot ? uint8_t{kFirstRegisterSlot} : b, opcode, value);
    if (arity > 2) emit(action, c);
    held_ = kFirstRegisterSlot + instruction.target;
  }

  void mark_phrases() {
    const MachineStep* const end = target_.steps_.end();
    for (MachineStep* step = target_.steps_.begin() + 1; end - step >= 2;) {
      const Phrase* phrase = std::ranges::find_if(phrases::kAll, [&](const Phrase& candidate) {
        return candidate.actions[0] == step->action &&
               candidate.length <= static_cast<size_t>(end - step) &&
               std::ranges::equal(std::span(candidate.actions, candidate.length),
                                  std::span(step, candidate.length), {}, {}, &MachineStep::action);
      });
      if (phrase == std::end(phrases::kAll)) {
        ++step;
        continue;
      }
      step->action =
          static_cast<Action>(static_cast<int>(Action::kFirstPhrase) + (phrase - phrases::kAll));
      step += phrase->length;
    }
  }

  CompiledProgram& target_;
  const Program& program_;
  std::span<const MatrixInput> inputs_;
  bool is_float32_;
  uint8_t input_slots_[kMaxProgramInputs];
  uint8_t held_ = kNoSlot;  // The register whose value only the accumulator has so far.
};

CompiledProgram::CompiledProgram(const LaneKernels& lanes, const Program& program,
                                 std::span<const MatrixInput> inputs)
    : lanes_(lanes),
      machine_(kernels_for(lanes, program.type)),
      type_(program.type),
      narrowing_(program.narrowing),
      input_count_(inputs.size()) {
  std::ranges::fill(walks_, Walk::kStill);
  ProgramCompiler(*this, program, inputs).compile();
}

double CompiledProgram::element_cost() const {
  double vector_cost = 0.5;
  for (const MachineStep& step : steps_) vector_cost += step.action == Action::kCall ? 3 : 0.25;
  // Wide vectors gain less than their width, as memory then sets the pace.
  if (machine_.element_bytes == 8) return vector_cost / 2;
  return vector_cost / std::min(static_cast<double>(machine_.block) / kBlockVectors, 8.0);
}

}  // namespace isonnx
