#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace isonnx {

// Keeps freed blocks for the next request of their size, because the system gives large blocks
// fresh pages, whose first use costs more than most operators.
class BlockPool {
 public:
  static constexpr size_t kLeastBytes = 32 << 10;
  using Source = std::function<std::shared_ptr<void>(size_t bytes)>;

  explicit BlockPool(Source source);

  // Frees what has lain unused since the call before.
  void age();
  // The block may outlive the pool, and any thread may free it.
  std::shared_ptr<void> allocate(size_t bytes);

 private:
  struct Shelf;
  Source source_;
  std::shared_ptr<Shelf> shelf_;
};

}  // namespace isonnx
