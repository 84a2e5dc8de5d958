#include "cpu/integer_steps.h"

#include <algorithm>
#include <utility>

#include "backend/opcodes.h"

namespace isonnx {
namespace {

using enum Opcode;

template <class T>
struct Side {
  const T* data = nullptr;
  T fixed{};  // Where there is no data.

  bool read(const FlatProblem& flat, Operand operand) {
    if (operand.kind == Operand::Kind::kConstant) {
      const int64_t constant = flat.problem.program->constants[operand.index].integer;
      fixed = static_cast<T>(constant);
      return std::in_range<T>(constant);
    }
    const MatrixInput& input = flat.inputs[operand.index];
    if (input.type != element_type_of<T>()) return false;
    fixed = *static_cast<const T*>(input.data);
    if (!input.is_uniform) data = static_cast<const T*>(input.data);
    return input.is_uniform || input.column_stride == 1;
  }
};

template <class T>
struct Step {
  const FlatProblem& flat;
  Threads& threads;
  Side<T> a;
  Side<T> b;

  // The low bits of a result do not depend on the width that it is computed in, which `Wide` is.
  template <Opcode kOpcode, class Result = T, class Wide = T>
  bool run() const {
    if (flat.problem.output_type != element_type_of<Result>()) return false;
    const auto apply = [](T x, T y) {
      return static_cast<Result>(compute<kOpcode, Wide>(x, y, y));
    };
    threads.for_ranges(flat.count, 0.2, [&](int64_t begin, int64_t end, int) {
      Result* output = static_cast<Result*>(flat.problem.output) + begin;
      if (a.data == nullptr) {
        std::transform(b.data + begin, b.data + end, output,
                       [apply, x = a.fixed](T y) { return apply(x, y); });
      } else if (b.data == nullptr) {
        std::transform(a.data + begin, a.data + end, output,
                       [apply, y = b.fixed](T x) { return apply(x, y); });
      } else {
        std::transform(a.data + begin, a.data + end, b.data + begin, output, apply);
      }
    });
    return true;
  }

  bool compare(Opcode opcode) const {
    switch (opcode) {
      case kEqual: return run<kEqual, bool>();
      case kLess: return run<kLess, bool>();
      case kLessOrEqual: return run<kLessOrEqual, bool>();
      case kMax: return run<kMax>();
      case kMin: return run<kMin>();
      default: return false;
    }
  }

  // The machine reports a division by zero.
  bool can_divide() const {
    return b.data == nullptr ? b.fixed != 0 : std::count(b.data, b.data + flat.count, T{0}) == 0;
  }

  bool calculate(Opcode opcode) const {
    switch (opcode) {
      case kAbs: return run<kAbs>();
      case kNeg: return run<kNeg>();
      case kAdd: return run<kAdd>();
      case kSub: return run<kSub>();
      case kMul: return run<kMul>();
      case kDiv: return can_divide() && run<kDiv>();
      case kMod: return can_divide() && run<kMod>();
      case kBitwiseNot: return run<kBitwiseNot>();
      case kBitwiseAnd: return run<kBitwiseAnd>();
      case kBitwiseOr: return run<kBitwiseOr>();
      case kBitwiseXor: return run<kBitwiseXor>();
      case kShiftLeft: return run<kShiftLeft, T, int64_t>();
      case kShiftRight: return run<kShiftRight, T, int64_t>();
      default: return compare(opcode);
    }
  }
};

template <class T>
bool try_as(const FlatProblem& flat, Threads& threads, bool (Step<T>::*solve)(Opcode) const) {
  const Instruction& instruction = flat.problem.program->instructions[0];
  Step<T> step{flat, threads, {}, {}};
  return step.a.read(flat, instruction.arguments[0]) &&
         (arity_of(instruction.opcode) == 1 || step.b.read(flat, instruction.arguments[1])) &&
         (step.a.data != nullptr || step.b.data != nullptr) && (step.*solve)(instruction.opcode);
}

}  // namespace

bool try_integer_step(const FlatProblem& flat, Threads& threads) {
  const Program& program = *flat.problem.program;
  return program.type == ElementType::kInt64 && program.instructions.size() == 1 &&
         program.result.kind == Operand::Kind::kRegister &&
         (try_as(flat, threads, &Step<int32_t>::calculate) ||
          try_as(flat, threads, &Step<int64_t>::compare) ||
          try_as(flat, threads, &Step<uint32_t>::calculate));
}

}  // namespace isonnx
