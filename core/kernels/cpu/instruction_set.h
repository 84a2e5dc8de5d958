#pragma once

#include <span>
#include <string_view>

#include "isonnx/session.h"

namespace isonnx {

struct LaneKernels;
struct DotKernels;

// The inner loops that were compiled for one kind of processor.
struct InstructionSet {
  std::string_view name;
  const LaneKernels& (*lanes)();
  const DotKernels& (*dot)(Numerics numerics);
};

// Those that this machine runs correctly, fastest first.
std::span<const InstructionSet> available_instruction_sets();

// An empty name picks the fastest. Throws if the named one is not available.
const InstructionSet& find_instruction_set(std::string_view name);

}  // namespace isonnx
