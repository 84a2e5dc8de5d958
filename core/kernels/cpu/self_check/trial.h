#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/cpu/instruction_set.h"

namespace isonnx::self_check {

// The same in every trial. The arrays are longer than any kernel reads.
struct Operands {
  Operands();

  // Of both signs and with full mantissas, so that a wrong rounding or order shows.
  std::array<float, 1024> finite;
  // Zeros, subnormals, ties, the types' limits, infinities and a NaN, between ordinary numbers.
  std::array<float, 64> special;
  // Their bytes are often 0, 127, 128 or 255.
  std::array<uint32_t, 320> words;
};

// Integers are converted to float32, which holds those of the trials exactly.
using Results = std::vector<float>;

struct Trial {
  const char* kernel;
  Results (*run)(const InstructionSet& set, const Operands& operands);
};

std::span<const Trial> dot_trials();
std::span<const Trial> lane_trials();

}  // namespace isonnx::self_check
