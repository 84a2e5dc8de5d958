#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/charge.h"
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

  // Covers [0, items) with ranges, on several threads if the work pays for that. `item_cost` is
  // roughly in nanoseconds. An abort is obeyed between ranges, which take a few milliseconds.
  void for_ranges(int64_t items, double item_cost,
                  FunctionRef<void(int64_t begin, int64_t end, int worker)> task);

  // How many threads work of this many nanoseconds should use, beside the other runs.
  int count_for(double cost) const;

  // Aligned memory of one worker, valid until its next request. It is kept between runs.
  void* scratch(int worker, size_t bytes);

  // For a task that cuts up work of its own: one thread, with scratch memory of its own.
  Threads& alone(int worker);

  // Tells the pool that the caller keeps a core busy, until release_workers().
  void begin_run();
  // Lets other runs have the workers. The next parallel call borrows some again.
  void release_workers();

  // After a run, frees the scratch memory that is far more than it used, or else all. Returns how
  // many bytes are left.
  size_t trim_scratch(bool keeps_any);

 private:
  struct Scratch {
    std::shared_ptr<void> memory;
    size_t bytes = 0;
    size_t used = 0;  // In this run, which pays for that much.
    Charge charge;
    std::unique_ptr<Threads> alone;
  };

  int available() const;

  std::vector<Scratch> scratch_;
  Team* team_ = nullptr;
  bool is_running_ = false;
  double unchecked_cost_ = 0;
};

}  // namespace isonnx
