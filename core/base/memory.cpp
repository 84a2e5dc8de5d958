#include "base/memory.h"

#include <algorithm>
#include <string>

#include "base/fail.h"
#include "base/os/aligned_memory.h"
#include "base/shapes.h"

namespace isonnx {

std::shared_ptr<void> allocate_bytes(size_t bytes) {
  void* memory = allocate_aligned(std::max<size_t>(bytes, 1), kAlignment);
  if (memory == nullptr) fail(ErrorCode::kOutOfMemory, "cannot allocate ", bytes, " bytes");
  return {memory, free_aligned};
}

Tensor allocate_tensor(ElementType type, const Shape& shape) {
  const size_t bytes = checked_byte_size(type, shape);
  if (type != ElementType::kString) return {type, shape, allocate_bytes(bytes)};
  return {type, shape, std::shared_ptr<std::string[]>(new std::string[bytes / size_of(type)])};
}

}  // namespace isonnx
