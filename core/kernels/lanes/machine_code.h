// A Program as the CPU runs it. The machine keeps one block of elements in registers, as its
// accumulator, and takes that block through all the steps before it turns to the next block.
// Choosing a step thus costs little for each element, and most steps store nothing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/program.h"

namespace isonnx {

inline constexpr int kBlockVectors = 8;
inline constexpr size_t kMaxBlockBytes = 64 * size_t{kBlockVectors};

// `a` is the accumulator and `b` the step's operand.
enum class Action : uint8_t {
  kFinish,
  kStore,  // b = a
  kLoad,   // a = b
  kAdd,
  kSub,
  kSubFrom,  // a = b - a
  kMul,
  kDiv,
  kDivInto,  // a = b / a
  kMax,
  kMin,
  kLess,
  kGreater,
  kEqual,
  kSelect,  // a = a ? b : the next step's operand
  kSquare,
  kAbs,
  kRelu,
  // The operand is the same for all elements.
  kAddScalar,
  kSubScalar,
  kMulScalar,
  kDivScalar,
  kAtLeast,  // The operand is neither NaN nor zero.
  kAtMost,   // Likewise.
  kCall,     // a = opcode(a, b), through memory
};

// How an operand moves along as the machine does.
enum class Walk : uint8_t {
  kStill,     // One block: a register or a constant.
  kAlong,     // As long as the row.
  kPeriodic,  // Starts again after each period, and is a block longer than that.
  kPerRow,    // kStill in rows that stand alone, and kAlong in rows that were joined.
};

struct Step {
  Action action;
  Opcode opcode;
  uint8_t slot;
  Walk walk;
};

// Slots hold the operands' addresses: first the inputs, then the constants, then the registers.
inline constexpr size_t kFirstConstantSlot = kMaxProgramInputs;
// The program's own, the inputs that have one element, and a few reciprocals.
inline constexpr size_t kMaxMachineConstants = kMaxProgramConstants + kMaxProgramInputs + 4;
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

  const Step* steps;
  std::byte* slots[kSlotCount];
  RowInput row_inputs[kMaxProgramInputs];
  size_t row_input_count;
  std::byte* output;
  ptrdiff_t output_row_bytes;
  size_t rows;
  size_t length;
  size_t period;  // Of joined rows. It is 0 where rows stand alone.
  size_t live;    // How many elements of a block count. The others are padding.
};

}  // namespace isonnx
