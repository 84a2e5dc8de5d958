// A kernel is a struct: its members are the parameters, and a __device__ method is the code.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "base/fail.h"
#include "base/shapes.h"
#include "status.h"
#include "stream.h"

#define ISONNX_DEVICE __device__ __forceinline__

namespace isonnx::cuda {

inline constexpr int kWarpSize = 32;

template <class Kernel>
__global__ void __launch_bounds__(Kernel::kThreads, Kernel::kResidentBlocks)
    run_kernel(const Kernel __grid_constant__ kernel) {
  kernel.run();
}

extern __shared__ uint4 block_memory[];

template <class Shared>
ISONNX_DEVICE Shared& shared_memory() {
  return *reinterpret_cast<Shared*>(block_memory);
}

template <class Kernel>
void launch(Stream& stream, int64_t blocks, const Kernel& kernel) {
  static const cudaKernel_t handle = [] {
    cudaKernel_t found = nullptr;
    check(cudaGetKernel(&found, run_kernel<Kernel>), "load a kernel");
    return found;
  }();
  if (blocks == 0) return;
  if (blocks > INT32_MAX) fail(ErrorCode::kUnsupported, "CUDA cannot launch ", blocks, " blocks");
  uint32_t shared_bytes = 0;
  if constexpr (requires { sizeof(typename Kernel::Shared); }) {
    static_assert(sizeof(typename Kernel::Shared) <= 48 * 1024);
    shared_bytes = sizeof(typename Kernel::Shared);
  }
  stream.record(
      {handle, static_cast<uint32_t>(blocks), Kernel::kThreads, shared_bytes, sizeof(kernel)},
      &kernel);
}

template <class Work>
struct EachItem {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 4;

  int64_t count;
  Work work;

  ISONNX_DEVICE void run() const {
    const int64_t item = int64_t{blockIdx.x} * kThreads + threadIdx.x;
    if (item < count) work(item);
  }
};

// Calls work(item) for each item below `count`, each in a thread of its own.
template <class Work>
void launch_items(Stream& stream, int64_t count, const Work& work) {
  launch(stream, divide_up(count, EachItem<Work>::kThreads), EachItem<Work>{count, work});
}

// Calls action(T{}) for the one of `Types` that `type` stands for.
template <class... Types, class Action>
void with_type(ElementType type, Action action) {
  const bool found = ((type == element_type_of<Types>() && (action(Types{}), true)) || ...);
  if (!found) fail(ErrorCode::kInternal, "this CUDA kernel does not take ", type);
}

// Faults are rare and end the run, so any thread's values will do.
ISONNX_DEVICE void report(const FaultSite& site, Fault::Kind kind, int64_t index = 0,
                          int64_t length = 0) {
  volatile Fault* fault = site.fault;
  if (fault->kind != Fault::Kind::kNone) return;
  fault->index = index;
  fault->length = length;
  fault->node = site.node;
  fault->kind = kind;
}

}  // namespace isonnx::cuda
