#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "isonnx/tensor.h"

namespace isonnx {

// The memory of one run's intermediate values, on the host or on a device.
//
// A block's offset depends only on the requests and releases before it. Blocks that lie beyond
// the arena's end get memory of their own, and the arena grows to cover them before the next run.
// A run with the shapes of an earlier one therefore allocates nothing, and has the same addresses.
// The job pays for the blocks that are alive.
class Arena {
 public:
  using Source = std::function<std::shared_ptr<void>(size_t bytes)>;

  // It keeps at most `most_bytes`. Only host memory can be poisoned.
  Arena(Source source, size_t most_bytes, bool poison);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // For these three, no block may be alive.
  void begin_run();
  // Frees the memory if it is far more than the run has used. Returns how many bytes are left.
  size_t end_run();
  // Frees the memory until the next run.
  void clear();

  // The block is free again when the last copy of the pointer dies.
  std::shared_ptr<void> allocate(size_t bytes);

  static bool holds(const Tensor& tensor);
  // How many bytes of its block lie from its first element on. 0 if it is in no arena.
  static size_t room_from(const Tensor& tensor);

 private:
  struct Range {
    uint64_t offset;
    uint64_t bytes;
  };
  struct Release;
  union Cell;
  template <typename T>
  struct CellAllocator;

  Range take(uint64_t bytes);
  void give_back(Range range);

  Source source_;
  size_t most_bytes_;
  bool poison_;

  std::shared_ptr<void> memory_;
  uint64_t capacity_ = 0;
  std::vector<Range> gaps_;  // Below `top_`, in order, and never adjacent.
  uint64_t top_ = 0;
  size_t blocks_ = 0;
  uint64_t highest_top_ = 0;  // In this run.
  int modest_runs_ = 0;
  Cell* spare_cells_ = nullptr;
};

}  // namespace isonnx
