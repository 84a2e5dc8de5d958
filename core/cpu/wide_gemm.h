#pragma once

#include "backend/problems.h"
#include "base/threads.h"
#include "cpu/dot/dot_kernels.h"
#include "cpu/lanes/lane_kernels.h"

// The matrix products of other types than float32 and bytes. They have at least one column.
namespace isonnx {

void multiply_doubles(const GemmProblem& problem, const LaneKernels& lanes, const DotKernels& dot,
                      Threads& threads);
// Of 32 or 64 bits.
void multiply_wide_integers(const GemmProblem& problem, Threads& threads);

}  // namespace isonnx
