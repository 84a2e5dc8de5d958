#pragma once

#include <cstddef>
#include <cstdint>

#include "isonnx/element_type.h"
#include "isonnx/inline_vector.h"
#include "math/element_types.h"

namespace isonnx {

// Comparisons give 1 or 0, and kSelect takes any value but 0 for true.
enum class Opcode : uint8_t {
  // One argument.
  kAbs,
  kNeg,
  kSign,
  kBitwiseNot,
  kFloor,
  kCeil,
  kRound,
  kRoundNumber,  // Gives 0 for NaN.
  kSqrt,
  kExp,
  kExpm1,
  kLog,
  kTanh,
  kErf,
  kSigmoid,
  kSoftplus,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,
  kRoundToFloat16,
  kRoundToBFloat16,
  // Two arguments.
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMod,   // Takes the divisor's sign.
  kFmod,  // Takes the dividend's sign.
  kPow,
  kMax,
  kMin,
  kIfNegative,  // The first where the second is below 0, and else the second.
  kEqual,
  kLess,
  kLessOrEqual,
  kBitwiseAnd,
  kBitwiseOr,
  kBitwiseXor,
  kShiftLeft,
  kShiftRight,
  // Three arguments.
  kSelect,
};

constexpr int arity_of(Opcode opcode) {
  if (opcode == Opcode::kSelect) return 3;
  return opcode < Opcode::kAdd ? 1 : 2;
}

struct Operand {
  enum class Kind : uint8_t { kInput, kConstant, kRegister };
  Kind kind;
  uint8_t index;
};

struct Instruction {
  Opcode opcode;
  uint8_t target;  // A register.
  Operand arguments[3];
};

// Float programs read `real`, which is exact in their type, and integer programs read `integer`.
union ProgramConstant {
  double real;
  int64_t integer;
};

inline constexpr size_t kMaxProgramInputs = 8;
inline constexpr size_t kMaxProgramConstants = 16;
inline constexpr size_t kMaxProgramRegisters = 6;
inline constexpr size_t kMaxProgramLength = 40;

// What happens to each element, in one node or in a fused chain of them. Inputs are converted to
// `type`, each instruction rounds to `type`, and `result` is converted to the output's type.
// A Cast is therefore a program without instructions.
struct Program {
  ElementType type = ElementType::kFloat32;  // float32, float64, int64 or uint64
  InlineVector<Instruction, kMaxProgramLength> instructions;
  InlineVector<ProgramConstant, kMaxProgramConstants> constants;
  Operand result{Operand::Kind::kInput, 0};
  NarrowingRule narrowing;
};

// The program type that holds every value of `type` exactly.
constexpr ElementType compute_type_of(ElementType type) {
  using enum ElementType;
  switch (type) {
    case kFloat64:
    case kUint64: return type;
    case kFloat32:
    case kFloat16:
    case kBFloat16:
    case kFloat8E4M3FN:
    case kFloat8E4M3FNUZ:
    case kFloat8E5M2:
    case kFloat8E5M2FNUZ:
    case kFloat8E8M0:
    case kFloat4E2M1: return kFloat32;
    default: return kInt64;
  }
}

}  // namespace isonnx
