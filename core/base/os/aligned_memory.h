#pragma once

#include <cstddef>

namespace isonnx {

// Null if there is not enough. The size is not 0.
void* allocate_aligned(size_t bytes, size_t alignment);
void free_aligned(void* memory);

}  // namespace isonnx
