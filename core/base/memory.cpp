#include "base/memory.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/charge.h"
#include "base/fail.h"
#include "base/idle_memory.h"
#include "base/job.h"
#include "base/os/aligned_memory.h"
#include "base/shapes.h"
#include "base/texts.h"

namespace isonnx {
namespace {

// Packed weights take the place of the last few layers' originals.
constexpr size_t kMostPooledBytes = 16 << 20;
constexpr unsigned kTakesToAge = 6;

thread_local WeightMemory* weight_memory = nullptr;

// Filling this much takes a millisecond or so.
constexpr size_t kLargeBytes = 1 << 20;

std::shared_ptr<void> heap_block(size_t bytes, Charge charge) {
  bytes = std::max<size_t>(bytes, 1);
  void* memory = allocate_aligned(bytes, kAlignment);
  if (memory == nullptr) {
    IdleMemory::free_all();
    memory = allocate_aligned(bytes, kAlignment);
  }
  if (memory == nullptr) fail(ErrorCode::kOutOfMemory, "cannot allocate ", bytes, " bytes");
  ask_for_huge_pages(memory, bytes);
  return {memory, [charge = std::move(charge)](void* block) { free_aligned(block); }};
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
  Charge charge(bytes, Charge::kProcess);
  std::shared_ptr<void> block = pages_.take(bytes);
  return block != nullptr ? with_charge(std::move(block), std::move(charge))
                          : heap_block(bytes, std::move(charge));
}

std::shared_ptr<void> allocate_bytes(size_t bytes) {
  if (bytes >= kLargeBytes) check_abort();
  if (weight_memory != nullptr) {
    Charge charge(bytes, Charge::kJob);
    if (std::shared_ptr<void> block = weight_memory->take(bytes)) {
      return with_charge(std::move(block), std::move(charge));
    }
  }
  return heap_block(bytes, Charge(bytes < kLargeBytes ? bytes + kBlockOverhead : bytes));
}

std::shared_ptr<void> allocate_kept_bytes(size_t bytes) {
  if (weight_memory != nullptr) {
    if (std::shared_ptr<void> block = weight_memory->take(bytes)) return block;
  }
  return heap_block(bytes, Charge(bytes, Charge::kProcess));
}

void copy_bytes(void* target, const void* source, size_t bytes) {
  // The C library copies this much without filling the caches.
  constexpr size_t kPart = 16 << 20;
  for (size_t done = 0; done < bytes; done += std::min(bytes - done, kPart)) {
    if (bytes >= kLargeBytes) check_abort();
    std::memcpy(static_cast<std::byte*>(target) + done,
                static_cast<const std::byte*>(source) + done, std::min(bytes - done, kPart));
  }
}

Tensor allocate_tensor(ElementType type, const Shape& shape) {
  const size_t bytes = checked_byte_size(type, shape);
  if (type != ElementType::kString) return {type, shape, allocate_bytes(bytes)};
  return {type, shape, Texts::allocate(bytes / size_of(type))};
}

}  // namespace isonnx
