#pragma once

#include "cpu/instruction_set.h"

namespace isonnx {

// Gives the set a few small, awkward problems. Returns what the first kernel that lacks the
// portable code's bits computes, such as "8-bit product", or null.
const char* find_faulty_kernel(const InstructionSet& set);

}  // namespace isonnx
