#pragma once

#include <cstddef>
#include <memory>

#include "isonnx/tensor.h"

namespace isonnx {

inline constexpr size_t kAlignment = 64;

// Aligned host memory with arbitrary contents. Throws OUT_OF_MEMORY.
std::shared_ptr<void> allocate_bytes(size_t bytes);

// A host tensor whose numbers are not initialized.
Tensor allocate_tensor(ElementType type, const Shape& shape);

}  // namespace isonnx
