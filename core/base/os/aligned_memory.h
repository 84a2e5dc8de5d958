#pragma once

#include <cstddef>

namespace isonnx {

// Null if there is not enough. The size is not 0.
void* allocate_aligned(size_t bytes, size_t alignment);
void free_aligned(void* memory);

// WebAssembly's memory never shrinks.
bool can_return_pages();
// Has the C library give the system what it keeps of freed memory.
void return_free_pages();

}  // namespace isonnx
