#pragma once

#include "backend/host_problems.h"
#include "simd/target.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace lanes {

void draw(const RandomProblem& problem, int64_t first_pair, int64_t end_pair);

}  // namespace lanes
}  // namespace ISONNX_ISA
}  // namespace isonnx
