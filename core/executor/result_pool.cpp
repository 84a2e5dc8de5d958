#include "executor/result_pool.h"

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <utility>

#include "base/memory.h"

namespace isonnx {
namespace {

constexpr size_t kLeastBytes = 32 << 10;
constexpr size_t kMostBlocks = 16;

}  // namespace

struct ResultPool::Shelf {
  struct Block {
    std::shared_ptr<void> memory;
    size_t bytes = 0;
    bool is_stale = false;
  };

  std::mutex mutex;
  std::array<Block, kMostBlocks> blocks;

  // Swaps `block` for the first that has this size.
  void exchange(Block& block, size_t bytes) {
    const std::lock_guard lock(mutex);
    const auto found = std::ranges::find(blocks, bytes, &Block::bytes);
    if (found != blocks.end()) std::swap(*found, block);
  }
};

ResultPool::ResultPool() : shelf_(std::make_shared<Shelf>()) {}

void ResultPool::begin_run() {
  const std::lock_guard lock(shelf_->mutex);
  for (Shelf::Block& block : shelf_->blocks) {
    if (std::exchange(block.is_stale, true)) block = {};
  }
}

std::shared_ptr<void> ResultPool::allocate(size_t bytes) {
  if (bytes < kLeastBytes) return allocate_bytes(bytes);
  Shelf::Block block;
  shelf_->exchange(block, bytes);
  block = {block.memory != nullptr ? block.memory : allocate_bytes(bytes), bytes};
  void* const address = block.memory.get();
  return {address, [block = std::move(block), home = std::weak_ptr(shelf_)](void*) mutable {
            if (const std::shared_ptr<Shelf> shelf = home.lock()) shelf->exchange(block, 0);
            block = {};
          }};
}

}  // namespace isonnx
