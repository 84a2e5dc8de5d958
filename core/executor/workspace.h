#pragma once

#include <memory>
#include <optional>

#include "backend/provider.h"
#include "base/block_pool.h"
#include "base/memory.h"
#include "base/shared_sequence.h"
#include "base/threads.h"
#include "cpu/cpu_kernels.h"
#include "cpu/host/cpu_host_kernels.h"
#include "executor/arena.h"
#include "isonnx/session.h"

namespace isonnx {

struct WorkspaceSettings {
  const InstructionSet* instruction_set;
  Numerics numerics = Numerics::kFused;
  int threads = 1;
  Provider* provider = nullptr;
  std::optional<size_t> memory_limit;
  bool poison = false;
};

// The memory, threads and kernels that one run at a time works with, on the host and the device.
class Workspace {
 public:
  explicit Workspace(const WorkspaceSettings& settings);

  void begin_run();
  void begin_device_work(const Node& node) { queue_->set_node(&node); }
  // Waits for the device, and throws what went wrong on it.
  void finish();
  // After a run. Frees what it had no use for, and returns how much host memory is kept.
  size_t trim();
  // Frees all host memory until the next run.
  void clear();

  HostKernels& host_kernels() { return host_kernels_; }
  Kernels& kernels(Location location) {
    return location == Location::kHost ? cpu_ : queue_->kernels();
  }

  // Uninitialized, and only for this run.
  Tensor allocate(ElementType type, const Shape& shape, Location location);
  // An uninitialized host tensor that can be given to the caller.
  Tensor allocate_result(ElementType type, const Shape& shape);

  // See Context::extended_input. Nothing reads the tensor again.
  std::optional<Tensor> extended(const Tensor& tensor, const Shape& shape);

  // A copy on the device of a host tensor, or the reverse, for this run.
  Tensor transferred(const Tensor& tensor);

  // The value as a caller gets it: with canonical NaNs, and sharing memory with nothing.
  Value deliver(Value value, const RunOptions& options);

 private:
  Tensor result_copy_of(const Tensor& tensor);
  Tensor deliver_tensor(Tensor tensor);
  Sequence deliver_sequence(const SharedSequence& sequence);
  Tensor deliver_on_device(const Tensor& tensor);

  Provider* provider_;
  Threads threads_;
  CpuKernels cpu_;
  CpuHostKernels host_kernels_;
  std::unique_ptr<Queue> queue_;
  Arena host_arena_;
  BlockPool results_{allocate_kept_bytes};  // What the caller has let go of serves the next run.
  std::optional<Arena> device_arena_;
};

}  // namespace isonnx
