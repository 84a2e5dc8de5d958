#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/block_pool.h"
#include "base/os/huge_pages.h"
#include "isonnx/tensor.h"

namespace isonnx {

inline constexpr size_t kAlignment = 64;

// What the heap and a shared pointer need beside a block.
inline constexpr size_t kBlockOverhead = 160;

// Aligned host memory with arbitrary contents, which counts towards the limits. Throws
// OUT_OF_MEMORY.
std::shared_ptr<void> allocate_bytes(size_t bytes);

// Likewise, for memory that serves one run after another. Each run pays for what it uses of it.
std::shared_ptr<void> allocate_kept_bytes(size_t bytes);

// Whether kept memory should go at once, since a run has used so little of it.
inline bool is_far_too_much(uint64_t kept, uint64_t used) {
  return kept / 4 > used && kept - used > (64 << 20);
}

// As memcpy, but in parts, between which the job may be aborted.
void copy_bytes(void* target, const void* source, size_t bytes);

// A host tensor whose numbers are not initialized.
Tensor allocate_tensor(ElementType type, const Shape& shape);

// While one lives, this thread's larger allocations are taken for weights, which are written once
// and kept for long.
class WeightMemory {
 public:
  WeightMemory();
  WeightMemory(const WeightMemory&) = delete;
  WeightMemory& operator=(const WeightMemory&) = delete;
  ~WeightMemory();

  // Null for what the heap should hold.
  std::shared_ptr<void> take(size_t bytes);

 private:
  std::shared_ptr<void> fresh_block(size_t bytes);

  WeightMemory* outer_;
  HugePageRow pages_;
  BlockPool pool_;
  size_t asked_ = 0;
  unsigned takes_ = 0;
};

}  // namespace isonnx
