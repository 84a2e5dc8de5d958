#pragma once

#include <functional>
#include <list>

namespace isonnx {

// Memory that is kept only to speed up a later run. It is freed after some seconds without use, and
// at once when memory runs short.
class IdleMemory {
 public:
  struct Outcome {
    bool has_freed = false;
    bool holds_more = false;
  };
  // Frees what has lain unused since the call before, or if that is urgent, all that is unused. Any
  // thread may call it. It must not allocate.
  using Sweep = std::function<Outcome(bool is_urgent)>;

  explicit IdleMemory(Sweep sweep);
  IdleMemory(const IdleMemory&) = delete;
  IdleMemory& operator=(const IdleMemory&) = delete;
  ~IdleMemory();

  // Says that a sweep will find something.
  static void schedule();
  static void free_all();

 private:
  std::list<Sweep>::iterator entry_;
};

}  // namespace isonnx
