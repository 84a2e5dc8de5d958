#pragma once

#include <cstddef>
#include <memory>

namespace isonnx {

// The memory of a run's results. What the caller has let go of serves the next run, because the
// system's allocator gives large blocks fresh pages, whose first use costs more than most
// operators.
class ResultPool {
 public:
  ResultPool();

  // Frees what the run before did not need.
  void begin_run();
  // The block may outlive the pool, and any thread may free it.
  std::shared_ptr<void> allocate(size_t bytes);

 private:
  struct Shelf;
  std::shared_ptr<Shelf> shelf_;
};

}  // namespace isonnx
