#pragma once

#include "backend/problems.h"
#include "base/threads.h"
#include "cpu/dot/dot_kernels.h"
#include "cpu/lanes/lane_kernels.h"

// The matrix products that have no kernels for each instruction set. They have some columns.
namespace isonnx {

void multiply_doubles(const GemmProblem& problem, const LaneKernels& lanes, const DotKernels& dot,
                      Threads& threads);
// Of 32 or 64 bits.
void multiply_wide_integers(const GemmProblem& problem, Threads& threads);

}  // namespace isonnx
