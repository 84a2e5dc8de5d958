#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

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

struct ProvenSets {
  // The candidates come fastest first, and the portable one last. Each of the others must give its
  // bits in a self-check. Of several with one name, the first that passes is kept.
  explicit ProvenSets(std::span<const InstructionSet> candidates);

  // An empty name picks the fastest. Throws if the named one is not usable.
  const InstructionSet& find(std::string_view name) const;

  std::vector<InstructionSet> usable;
  std::vector<std::string> refusals;  // Why each of the others is not.
};

// Of this machine. The first call checks them.
const ProvenSets& proven_instruction_sets();

inline std::span<const InstructionSet> available_instruction_sets() {
  return proven_instruction_sets().usable;
}

inline const InstructionSet& find_instruction_set(std::string_view name) {
  return proven_instruction_sets().find(name);
}

}  // namespace isonnx
