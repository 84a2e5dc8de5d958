#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <vector>

#include "base/function_ref.h"
#include "base/memory.h"

namespace isonnx {

// Worker threads that help one caller at a time. Teams and their threads last as long as the
// process. The caller never waits for a worker to start or wake, and does whatever work is left
// itself: a browser starts a thread only once the page is idle.
class Team {
 public:
  using Task = FunctionRef<void(int64_t index, int member)>;

  static Team* borrow();
  void give_back();

  // The caller is member 0 of `members`.
  void run(int members, int64_t tasks, Task task);

 private:
  // Each member starts on tasks of its own, so that it meets the same data from node to node.
  struct alignas(kAlignment) Share {
    std::atomic<int64_t> next{0};
    int64_t end = 0;
  };

  void hire(int members);
  void serve(int member);
  uint64_t await_job(uint64_t last_job);
  void work(int member);

  std::vector<Share> shares_;
  int hired_ = 1;
  int members_ = 0;
  const Task* task_ = nullptr;
  std::exception_ptr error_;
  std::atomic<int64_t> failed_task_{0};

  alignas(kAlignment) std::atomic<uint64_t> job_{0};  // Odd while workers may join.
  std::atomic<bool> borrowed_{false};
  std::atomic<int> working_{0};
  std::atomic<int> sleeping_{0};
  std::mutex mutex_;
  std::condition_variable wake_;
};

}  // namespace isonnx
