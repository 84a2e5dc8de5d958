#include "base/block_pool.h"

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <utility>

namespace isonnx {
namespace {

constexpr size_t kMostBlocks = 16;

}  // namespace

struct BlockPool::Shelf {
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

BlockPool::BlockPool(Source source)
    : source_(std::move(source)), shelf_(std::make_shared<Shelf>()) {}

void BlockPool::age() {
  const std::lock_guard lock(shelf_->mutex);
  for (Shelf::Block& block : shelf_->blocks) {
    if (std::exchange(block.is_stale, true)) block = {};
  }
}

std::shared_ptr<void> BlockPool::allocate(size_t bytes) {
  if (bytes < kLeastBytes) return source_(bytes);
  Shelf::Block block;
  shelf_->exchange(block, bytes);
  block = {block.memory != nullptr ? block.memory : source_(bytes), bytes};
  void* const address = block.memory.get();
  return {address, [block = std::move(block), home = std::weak_ptr(shelf_)](void*) mutable {
            if (const std::shared_ptr<Shelf> shelf = home.lock()) shelf->exchange(block, 0);
            block = {};
          }};
}

}  // namespace isonnx
