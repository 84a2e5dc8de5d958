#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "base/charge.h"

namespace isonnx {

// Keeps freed blocks for the next request of their size, because the system gives large blocks
// fresh pages, whose first use costs more than most operators.
class BlockPool {
 public:
  static constexpr size_t kLeastBytes = 32 << 10;  // The heap serves smaller ones as well.
  using Source = std::function<std::shared_ptr<void>(size_t bytes)>;

  explicit BlockPool(Source source);

  // Frees what has lain unused since the call before.
  void age();
  // The block may outlive the pool, and any thread may free it.
  std::shared_ptr<void> allocate(size_t bytes, Charge charge = {});
  // Frees what lies unused, and lets go of the blocks that are in use.
  void clear();
  // What the last allocations, since age(), may yet bring back, and what lies unused.
  size_t kept_bytes() const;

 private:
  struct Shelf;
  Source source_;
  std::shared_ptr<Shelf> shelf_;  // Made on first use.
  size_t lent_bytes_ = 0;
};

}  // namespace isonnx
