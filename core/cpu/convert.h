#pragma once

#include <cstddef>

#include "cpu/lanes/lane_kernels.h"

// Dense conversions between any numeric type and one of the four program types.
namespace isonnx {

void convert_to_program_type(const LaneKernels& lanes, ElementType from, const void* source,
                             ElementType program_type, void* target, size_t count);

void convert_from_program_type(const LaneKernels& lanes, ElementType program_type,
                               const void* source, ElementType to, void* target, size_t count,
                               NarrowingRule rule);

}  // namespace isonnx
