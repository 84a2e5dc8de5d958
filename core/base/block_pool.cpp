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

BlockPool::BlockPool(Source source) : source_(std::move(source)) {}

void BlockPool::age() {
  lent_bytes_ = 0;
  if (shelf_ == nullptr) return;
  const std::lock_guard lock(shelf_->mutex);
  for (Shelf::Block& block : shelf_->blocks) {
    if (std::exchange(block.is_stale, true)) block = {};
  }
}

std::shared_ptr<void> BlockPool::allocate(size_t bytes, Charge charge) {
  if (shelf_ == nullptr) shelf_ = std::make_shared<Shelf>();
  Shelf::Block block;
  shelf_->exchange(block, bytes);
  block = {block.memory != nullptr ? block.memory : source_(bytes), bytes};
  lent_bytes_ += bytes;
  void* const address = block.memory.get();
  return {address, [block = std::move(block), charge = std::move(charge),
                    home = std::weak_ptr(shelf_)](void*) mutable {
            if (const std::shared_ptr<Shelf> shelf = home.lock()) shelf->exchange(block, 0);
            block = {};
          }};
}

void BlockPool::clear() {
  shelf_.reset();
  lent_bytes_ = 0;
}

size_t BlockPool::kept_bytes() const {
  if (shelf_ == nullptr) return 0;
  const std::lock_guard lock(shelf_->mutex);
  size_t bytes = lent_bytes_;
  for (const Shelf::Block& block : shelf_->blocks) bytes += block.bytes;
  return bytes;
}

}  // namespace isonnx
