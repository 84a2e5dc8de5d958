#pragma once

#include <cuda_runtime.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

namespace isonnx::cuda {

// One GPU and its memory.
class Device : public std::enable_shared_from_this<Device> {
 public:
  // Memory that was dropped while a stream had work that may still use it.
  using Parked = std::vector<std::shared_ptr<void>>;

  // Makes the device the calling thread's current one, and then restores the caller's choice.
  class Scope {
   public:
    explicit Scope(Device& device);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Device& device_;
    int previous_;
  };

  // Takes the calling thread's current device. Throws if there is none that can run the kernels.
  Device();

  int multiprocessors() const { return multiprocessors_; }

  std::shared_ptr<void> allocate(size_t bytes);
  // Host memory that kernels can reach under the same address.
  std::shared_ptr<void> allocate_pinned(size_t bytes);

  // In between, dropped memory goes to `parked` instead of being freed.
  void start_parking(Parked& parked);
  void stop_parking(Parked& parked);

  // For results that come where nothing may throw. check_noted() throws the last failure.
  void note(cudaError_t result);
  void check_noted();

 private:
  std::shared_ptr<void> own(void* memory, cudaError_t (*release)(void*));

  int ordinal_ = 0;
  int multiprocessors_ = 0;
  std::atomic<cudaError_t> noted_ = cudaSuccess;
  std::mutex mutex_;
  std::vector<Parked*> parking_;
};

}  // namespace isonnx::cuda
