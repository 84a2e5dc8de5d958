#include "base/memory.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/fail.h"
#include "base/os/aligned_memory.h"
#include "base/shapes.h"

namespace isonnx {
namespace {

// Packed weights take the place of the last few layers' originals.
constexpr size_t kMostPooledBytes = 16 << 20;
constexpr unsigned kTakesToAge = 6;

thread_local WeightMemory* weight_memory = nullptr;

std::shared_ptr<void> heap_block(size_t bytes) {
  void* memory = allocate_aligned(std::max<size_t>(bytes, 1), kAlignment);
  if (memory == nullptr) fail(ErrorCode::kOutOfMemory, "cannot allocate ", bytes, " bytes");
  ask_for_huge_pages(memory, bytes);
  return {memory, free_aligned};
}

}  // namespace

WeightMemory::WeightMemory()
    : outer_(std::exchange(weight_memory, this)),
      pool_([this](size_t bytes) { return fresh_block(bytes); }) {}
WeightMemory::~WeightMemory() { weight_memory = outer_; }

std::shared_ptr<void> WeightMemory::take(size_t bytes) {
  if (bytes < BlockPool::kLeastBytes) return nullptr;
  // A small model would not fill its page.
  asked_ = std::min(asked_ + std::min(bytes, kHugePage), kHugePage);
  if (asked_ < kHugePage) return nullptr;
  if (++takes_ % kTakesToAge == 0) pool_.age();
  return bytes <= kMostPooledBytes ? pool_.allocate(bytes) : fresh_block(bytes);
}

std::shared_ptr<void> WeightMemory::fresh_block(size_t bytes) {
  std::shared_ptr<void> block = pages_.take(bytes);
  return block != nullptr ? block : heap_block(bytes);
}

std::shared_ptr<void> allocate_bytes(size_t bytes) {
  if (weight_memory != nullptr) {
    if (std::shared_ptr<void> block = weight_memory->take(bytes)) return block;
  }
  return heap_block(bytes);
}

Tensor allocate_tensor(ElementType type, const Shape& shape) {
  const size_t bytes = checked_byte_size(type, shape);
  if (type != ElementType::kString) return {type, shape, allocate_bytes(bytes)};
  return {type, shape, std::shared_ptr<std::string[]>(new std::string[bytes / size_of(type)])};
}

}  // namespace isonnx
