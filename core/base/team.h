#pragma once

#include <atomic>
#include <bitset>
#include <cstdint>
#include <exception>
#include <mutex>
#include <vector>

#include "base/function_ref.h"
#include "base/job.h"
#include "base/memory.h"
#include "base/threads.h"

namespace isonnx {

// One caller, and the workers of the process's pool that help it for the time being. Workers come
// while cores are free, and leave when another run needs theirs. Teams and workers last as long as
// the process. The caller never waits for a worker to start or wake, and does whatever work is left
// itself: a browser starts a thread only once the page is idle.
class Team {
 public:
  using Task = FunctionRef<void(int64_t index, int member)>;

  // Every run has a core to itself, whether it borrows a team or not.
  static void count_runs(int change);
  // How many of the `threads` that a run may use are not taken by other runs. At least 1.
  static int room_for(int threads);

  static Team* borrow(int threads);
  void give_back();

  // The caller is member 0 of `members`.
  void run(int members, int64_t tasks, Task task);

 private:
  // Each member starts on tasks of its own, so that it meets the same data from node to node.
  struct alignas(kAlignment) Share {
    std::atomic<int64_t> next{0};
    int64_t end = 0;
  };

  static void serve();
  void invite(int members);
  void vacate(int member);
  void help(int member);
  bool is_crowded() const;
  void work(int member);

  std::vector<Share> shares_;
  int members_ = 0;
  const Task* task_ = nullptr;
  Job* job_ = nullptr;
  std::mutex error_mutex_;
  std::exception_ptr error_;
  std::atomic<int64_t> failed_task_{0};

  std::bitset<kMaxThreads + 1> seats_{1};  // Those that are taken. The pool's mutex guards it.
  std::atomic<int> first_free_seat_{1};
  std::atomic<int> capacity_{1};  // How many threads the whole pool may keep busy for its sake.

  alignas(kAlignment) std::atomic<uint64_t> round_{0};  // Odd while workers may join.
  std::atomic<bool> borrowed_{false};
  std::atomic<int> working_{0};
};

}  // namespace isonnx
