#pragma once

#include <cstdint>
#include <span>

#include "backend/problems.h"
#include "base/threads.h"
#include "cpu/compiled_program.h"

namespace isonnx {

// An elementwise problem whose axes have all been merged.
struct FlatProblem {
  const LaneKernels& lanes;
  const ElementwiseProblem& problem;
  const CompiledProgram& program;
  std::span<const MatrixInput> inputs;
  int64_t count;
};

// Solves those in which the machine, or converting to its type and back, would be much of the work.
// Returns false for the others.
bool try_shortcut(const FlatProblem& flat, Threads& threads);

}  // namespace isonnx
