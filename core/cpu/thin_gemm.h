#pragma once

#include "backend/problems.h"
#include "base/threads.h"
#include "cpu/dot/dot_kernels.h"
#include "cpu/epilogue.h"

namespace isonnx {

// For a float32 product of a few rows, which reads b once and where it lies.
// Returns false, and does nothing, if the problem is not of a form that it has a loop for.
bool try_thin_gemm(const GemmProblem& problem, const DotKernels& dot, Threads& threads,
                   const EpilogueRunner& epilogue);

// Of one matrix, from the start of a panel on.
NarrowPanels narrow_panels_of(const GemmProblem& problem, int64_t column, int columns);

}  // namespace isonnx
