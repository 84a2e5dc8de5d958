#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/function_ref.h"

namespace isonnx {

class Team;

inline constexpr int kMaxThreads = 256;

// The threads of one run: the caller, and workers borrowed from a process-wide pool.
class Threads {
 public:
  explicit Threads(int count);
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads();

  static int default_count();
  int count() const { return static_cast<int>(scratch_.size()); }

  // Calls task(index, worker) for each index below `tasks`, with worker < count(), and waits.
  // If tasks throw, the error of the lowest index is rethrown. Calls do not nest.
  void for_each(int64_t tasks, FunctionRef<void(int64_t index, int worker)> task);

  // Covers [0, items) with ranges, on several threads if the work pays for that.
  // `item_cost` is roughly in nanoseconds.
  void for_ranges(int64_t items, double item_cost,
                  FunctionRef<void(int64_t begin, int64_t end, int worker)> task);

  // How many threads work of this many nanoseconds should use.
  int count_for(double cost) const;

  // Aligned memory of one worker, valid until its next request. It is kept between runs.
  void* scratch(int worker, size_t bytes);

  // For a task that cuts up work of its own: one thread, with scratch memory of its own.
  Threads& alone(int worker);

  // Lets other runs have the workers. The next parallel call borrows some again.
  void release_workers();

 private:
  struct Scratch {
    std::shared_ptr<void> memory;
    size_t bytes = 0;
    std::unique_ptr<Threads> alone;
  };

  std::vector<Scratch> scratch_;
  Team* team_ = nullptr;
};

}  // namespace isonnx
