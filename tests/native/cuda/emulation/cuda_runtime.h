// Stands in for CUDA's header, so that the provider's unchanged source runs on the host in tests.
// It has only what the provider uses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier,performance-enum-size)

#define CUDART_VERSION 13000
#define __device__
#define __global__
#define __shared__
// As on a GPU, all threads read one copy of such a parameter.
#define __grid_constant__ &
#define __launch_bounds__(...)
#define __forceinline__ inline __attribute__((always_inline))

struct dim3 {
  dim3(unsigned first = 1) : x(first) {}
  unsigned x;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

namespace isonnx::emulation {

struct Kernel {
  void (*invoke)(const void* parameter);
  size_t parameter_bytes;
};
struct Stream;
struct Graph;

// Gives each lane of the warp the value of lane `own ^ distance`.
uint64_t exchange(uint64_t value, int distance);

}  // namespace isonnx::emulation

extern dim3 threadIdx;
extern dim3 blockIdx;

void __syncthreads();

template <class T>
T __shfl_xor_sync(unsigned /*mask*/, T value, int distance) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = isonnx::emulation::exchange(bits, distance);
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

inline uint32_t __umulhi(uint32_t a, uint32_t b) { return uint64_t{a} * b >> 32; }

inline int32_t __dp4a(int32_t a, int32_t b, int32_t sum) {
  for (int shift = 0; shift < 32; shift += 8) {
    sum += static_cast<int8_t>(a >> shift) * static_cast<int8_t>(b >> shift);
  }
  return sum;
}

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorNoDevice,
  cudaErrorUnknown,
};
enum cudaDeviceAttr {
  cudaDevAttrComputeCapabilityMajor,
  cudaDevAttrComputeCapabilityMinor,
  cudaDevAttrMultiProcessorCount,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
inline constexpr unsigned cudaHostAllocMapped = 2;

using cudaKernel_t = isonnx::emulation::Kernel*;
using cudaStream_t = isonnx::emulation::Stream*;
using cudaGraph_t = isonnx::emulation::Graph*;
using cudaGraphExec_t = isonnx::emulation::Graph*;
using cudaGraphNode_t = size_t;

struct cudaKernelNodeParams {
  void* func;
  dim3 gridDim;
  dim3 blockDim;
  unsigned sharedMemBytes;
  void** kernelParams;
};

const char* cudaGetErrorName(cudaError_t error);
const char* cudaGetErrorString(cudaError_t error);

cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);

cudaError_t cudaMalloc(void** memory, size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned flags);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes,
                            cudaMemcpyKind direction, cudaStream_t stream);

cudaError_t cudaStreamCreate(cudaStream_t* stream);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);

// The provider asks once for each kernel, and no two of its kernels share a parameter type.
template <class Parameter>
cudaError_t cudaGetKernel(cudaKernel_t* handle, void (*function)(const Parameter&)) {
  static const auto entry = function;
  static isonnx::emulation::Kernel kernel{
      [](const void* parameter) { entry(*static_cast<const Parameter*>(parameter)); },
      sizeof(Parameter)};
  *handle = &kernel;
  return cudaSuccess;
}
cudaError_t cudaLaunchKernel(const void* kernel, dim3 blocks, dim3 threads, void** parameters,
                             size_t shared_bytes, cudaStream_t stream);

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* dependencies, size_t dependency_count,
                                   const cudaKernelNodeParams* call);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* call);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);

// NOLINTEND(bugprone-reserved-identifier,performance-enum-size)
