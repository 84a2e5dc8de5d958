// A Program as the CPU runs it. The machine keeps one block of elements in registers, as its
// accumulator, and takes that block through all the steps before it turns to the next block.
// Choosing a step thus costs little for each element, and most steps store nothing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/program.h"

namespace isonnx {

inline constexpr int kBlockVectors = 8;
inline constexpr size_t kWideBlock = 32;  // Elements, of a type of 64 bits.
inline constexpr size_t kMaxBlockBytes = 64 * size_t{kBlockVectors};

// `a` is the accumulator and `b` the step's operand.
enum class Action : uint8_t {
  kStore,  // b = a
  kLoad,   // a = b
  kAdd,
  kSub,
  kMul,
  kSelect,  // a = a ? b : the next step's operand
  kCall,    // a = opcode(a, b), through memory
  // The rest are for float32 only.
  kSubFrom,  // a = b - a
  kDiv,
  kDivInto,  // a = b / a
  kMax,
  kMin,
  kLess,
  kGreater,
  kEqual,
  kIfNegative,
  kSquare,
  kAbs,
  kRelu,
  kRound,
  kRoundNumber,
  kRoundToFloat16,
  // The operand is the step's value.
  kAddValue,
  kMulValue,
  kDivValue,
  kAtLeast,  // Keeps a if it is NaN or equal to the value.
  kAtMost,   // Likewise.
  kFirstPhrase,
};

// Choosing a step takes about as long as doing it, so frequent runs of steps are chosen as one.
// The first step's action becomes kFirstPhrase plus the phrase's index.
struct Phrase {
  size_t length;
  Action actions[7];
};

// The first that matches is taken.
namespace phrases {
using enum Action;
inline constexpr Phrase kAll[] = {
    {4, {kSub, kMul, kAdd, kRelu}},  // Batch normalization, with and without Relu.
    {3, {kSub, kMul, kAdd}},
    {6, {kStore, kAddValue, kAtLeast, kAtMost, kMul, kDivValue}},  // Two forms of hard swish.
    {6, {kStore, kMulValue, kAddValue, kAtLeast, kAtMost, kMul}},
    {4, {kMulValue, kAddValue, kAtLeast, kAtMost}},  // Hard sigmoid.
    // Quantizing and dequantizing, and each alone.
    {7, {kDivValue, kRoundNumber, kAddValue, kAtLeast, kAtMost, kAddValue, kMulValue}},
    {3, {kDivValue, kRoundNumber, kAddValue}},
    {3, {kDivValue, kRound, kAddValue}},
    {4, {kAdd, kMul, kRoundNumber, kAddValue}},
    {2, {kAddValue, kMulValue}},
    {3, {kStore, kMulValue, kIfNegative}},  // Leaky Relu.
    {2, {kMulValue, kAddValue}},
    {2, {kMul, kAdd}},
    {2, {kAdd, kRelu}},
    {2, {kRelu, kAtMost}},
};
}  // namespace phrases

// How an operand moves along as the machine does.
enum class Walk : uint8_t {
  kStill,     // One block: a register or a constant.
  kAlong,     // As long as the row.
  kPeriodic,  // Starts again after each period, and is a block longer than that.
  kPerRow,    // kStill in rows that stand alone, and kAlong in rows that were joined.
};

struct MachineStep {
  Action action;
  Opcode opcode;
  uint8_t slot;
  Walk walk;
  float value;
};

// Slots hold the operands' addresses: first the inputs, then the constants, then the registers.
inline constexpr size_t kFirstConstantSlot = kMaxProgramInputs;
// The program's own, and the inputs that have one element.
inline constexpr size_t kMaxMachineConstants = kMaxProgramConstants + kMaxProgramInputs;
inline constexpr size_t kFirstRegisterSlot = kFirstConstantSlot + kMaxMachineConstants;
inline constexpr size_t kSlotCount = kFirstRegisterSlot + kMaxProgramRegisters;

// Rows of work for the machine, all in the program's type. Rows are at least one block long.
struct MachineTask {
  // An input that changes from row to row: `address` moves on by `row_bytes` each time.
  struct RowInput {
    std::byte* address;
    ptrdiff_t row_bytes;
    uint8_t slot;
    bool is_scalar;  // The element at `address` fills the slot's block. Otherwise it is the slot.
  };

  const MachineStep* steps;  // The first one loads.
  const MachineStep* end_of_steps;
  std::byte* slots[kSlotCount];
  RowInput row_inputs[kMaxProgramInputs];
  size_t row_input_count;
  std::byte* output;
  ElementType output_type;  // The program's, or for float32 also int8, uint8 or bool.
  ptrdiff_t output_row_bytes;
  size_t rows;
  size_t length;
  size_t period;  // Of joined rows. It is 0 where rows stand alone.
  size_t live;    // How many elements of a block count. The others are padding.
};

}  // namespace isonnx
