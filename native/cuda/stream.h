#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "backend/provider.h"
#include "device.h"
#include "replay.h"

namespace isonnx::cuda {

// What a kernel found wrong in its data. The first kernel to write here wins.
struct Fault {
  enum class Kind : int32_t { kNone, kIndexOutOfRange, kDivisionByZero };
  Kind kind;
  int64_t index;
  int64_t length;
  const Node* node;
};

// Where a kernel reports a fault, and on whose behalf.
struct FaultSite {
  Fault* fault;
  const Node* node;
};

enum class Workspace : uint8_t { kOperands, kResults };

// A CUDA stream that collects launches, and submits them in batches so that they can be replayed.
class Stream {
 public:
  explicit Stream(std::shared_ptr<Device> device);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  Device& device() const { return *device_; }
  void set_node(const Node* node) { node_ = node; }
  FaultSite fault_site() const { return {static_cast<Fault*>(fault_.get()), node_}; }

  void record(const Launch& launch, const void* parameter);

  // Device memory for the launches of one problem.
  void* workspace(Workspace purpose, size_t bytes);

  // A copy of host memory that kernels can read until the next wait. Null if there is no room.
  const void* stage(const void* host, size_t bytes);
  // Both come after all that was recorded. An upload has read `host` when it returns, and a
  // download has written it after the next wait.
  void upload(void* device, const void* host, size_t bytes);
  void download(void* host, const void* device, size_t bytes);

  // Waits for all work, and returns what its kernels found.
  Fault wait();
  // After a failure: forgets what was recorded, and waits for the rest.
  void reset();

 private:
  struct Block {
    std::shared_ptr<void> memory;
    size_t bytes = 0;
  };

  void begin_work();
  void submit();
  void transfer(void* target, const void* source, size_t bytes, cudaMemcpyKind direction);

  std::shared_ptr<Device> device_;
  std::shared_ptr<void> fault_;
  const Node* node_ = nullptr;
  std::shared_ptr<void> staging_;
  size_t staged_bytes_ = 0;
  Block workspaces_[2];
  cudaStream_t stream_ = nullptr;
  std::optional<Replayer> replayer_;
  Batch batch_;
  int submitted_batches_ = 0;
  bool is_busy_ = false;
  Device::Parked parked_;
};

}  // namespace isonnx::cuda
