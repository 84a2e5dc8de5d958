#pragma once

#include "kernels/cpu/instruction_set.h"

namespace isonnx {

// Gives both sets a few small, awkward problems. Returns what the first kernel whose bits differ
// computes, such as "8-bit product", or null.
const char* find_faulty_kernel(const InstructionSet& set, const InstructionSet& portable);

}  // namespace isonnx
