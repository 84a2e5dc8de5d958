// The CUDA runtime's calls. Work waits in its stream until somebody synchronizes, and device memory
// can be reached only while that work runs, so the host crashes if it touches a device pointer.
#include <cuda_runtime.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "grid.h"
#include "machine.h"

namespace isonnx::emulation {

struct Stream {
  std::vector<std::function<void()>> work;
};
struct Graph {
  std::vector<Call> nodes;
};

namespace {

// A block ends just before a page that is never accessible.
struct Allocation {
  std::span<std::byte> pages;
  size_t bytes;
};

struct State {
  std::mutex mutex;
  Machine machine;
  std::map<void*, Allocation> allocations;
  size_t allocated_bytes = 0;
  std::set<Stream*> streams;
  int64_t other_resources = 0;
};

// Never destroyed, because sessions in static storage may release memory after main().
State& state() {
  static auto* const instance = new State;
  return *instance;
}

const size_t page_bytes = sysconf(_SC_PAGESIZE);

// Every call goes through here. A call that releases something does so even when told to fail.
template <class Action>
cudaError_t call(Action action, bool releases = false) {
  const std::lock_guard lock(state().mutex);
  const bool fails = machine().calls++ == machine().failing_call;
  if (fails && !releases) return cudaErrorUnknown;
  if constexpr (std::is_void_v<decltype(action())>) {
    action();
    return fails ? cudaErrorUnknown : cudaSuccess;
  } else {
    return action();
  }
}

void protect_memory(int access) {
  for (const auto& [memory, allocation] : state().allocations) {
    if (mprotect(allocation.pages.data(), allocation.pages.size(), access) != 0) std::abort();
  }
}

void drain(Stream& stream) {
  if (stream.work.empty()) return;
  protect_memory(PROT_READ | PROT_WRITE);
  for (const auto& work : std::exchange(stream.work, {})) work();
  protect_memory(PROT_NONE);
}

bool is_valid(const cudaKernelNodeParams& launch) {
  return launch.gridDim.x > 0 && launch.blockDim.x <= kMostThreads &&
         launch.sharedMemBytes <= kSharedBytes &&
         static_cast<const Kernel*>(launch.func)->parameter_bytes <= 4096;
}

Call call_of(const cudaKernelNodeParams& launch) {
  const auto* kernel = static_cast<const Kernel*>(launch.func);
  const auto* parameter = static_cast<const std::byte*>(*launch.kernelParams);
  return {kernel, launch.gridDim.x, launch.blockDim.x, launch.sharedMemBytes,
          std::vector(parameter, parameter + kernel->parameter_bytes)};
}

void enqueue(Stream& stream, Call launch) {
  stream.work.emplace_back([launch = std::move(launch)] { run_grid(launch); });
}

cudaError_t allocate(void** memory, size_t bytes) {
  if (bytes > machine().memory_bytes - state().allocated_bytes) return cudaErrorMemoryAllocation;
  const size_t padded = (bytes + 15) / 16 * 16;
  const size_t usable = (padded + page_bytes - 1) / page_bytes * page_bytes;
  void* mapping = mmap(nullptr, usable + page_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return cudaErrorMemoryAllocation;
  const std::span pages(static_cast<std::byte*>(std::memset(mapping, kPoison, usable)), usable);
  if (mprotect(mapping, usable + page_bytes, PROT_NONE) != 0) std::abort();
  *memory = pages.last(padded).data();
  state().allocations[*memory] = {pages, bytes};
  state().allocated_bytes += bytes;
  ++machine().allocations;
  return cudaSuccess;
}

void release(void* memory) {
  for (Stream* stream : state().streams) drain(*stream);
  const Allocation allocation = state().allocations.at(memory);
  munmap(allocation.pages.data(), allocation.pages.size() + page_bytes);
  state().allocated_bytes -= allocation.bytes;
  state().allocations.erase(memory);
}

template <class T>
T* counted(T* resource) {
  ++state().other_resources;
  return resource;
}

}  // namespace

Machine& machine() { return state().machine; }

int64_t live_resources() {
  return std::ssize(state().allocations) + std::ssize(state().streams) + state().other_resources;
}

}  // namespace isonnx::emulation

using namespace isonnx::emulation;

const char* cudaGetErrorName(cudaError_t error) {
  constexpr const char* kNames[] = {"cudaSuccess", "cudaErrorInvalidValue",
                                    "cudaErrorMemoryAllocation", "cudaErrorNoDevice",
                                    "cudaErrorUnknown"};
  return kNames[error];
}
const char* cudaGetErrorString(cudaError_t /*error*/) { return "emulated failure"; }

cudaError_t cudaDriverGetVersion(int* version) {
  return call([&] { *version = machine().driver_version; });
}
cudaError_t cudaGetDevice(int* device) {
  return call([&] {
    *device = 0;
    return machine().has_device ? cudaSuccess : cudaErrorNoDevice;
  });
}
cudaError_t cudaSetDevice(int /*device*/) {
  return call([] {});
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  const int values[] = {machine().capability / 10, machine().capability % 10,
                        machine().multiprocessors};
  return call([&] { *value = values[attribute]; });
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  return call([&] { return allocate(memory, bytes); });
}
cudaError_t cudaFree(void* memory) {
  return call([&] { release(memory); }, true);
}
cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned /*flags*/) {
  return call([&] { *memory = counted(std::malloc(bytes)); });
}
cudaError_t cudaFreeHost(void* memory) {
  return call([&] { std::free(memory), --state().other_resources; }, true);
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes,
                            cudaMemcpyKind direction, cudaStream_t stream) {
  return call([&] {
    (direction == cudaMemcpyHostToDevice ? machine().uploaded_bytes : machine().downloaded_bytes) +=
        static_cast<int64_t>(bytes);
    stream->work.emplace_back([=] { std::memcpy(target, source, bytes); });
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return call([&] { state().streams.insert(*stream = new Stream); });
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&] { drain(*stream), state().streams.erase(stream), delete stream; }, true);
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] { drain(*stream); }, true);
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 blocks, dim3 threads, void** parameters,
                             size_t shared_bytes, cudaStream_t stream) {
  const cudaKernelNodeParams launch{const_cast<void*>(kernel), blocks, threads,
                                    static_cast<unsigned>(shared_bytes), parameters};
  if (!is_valid(launch)) return cudaErrorInvalidValue;
  return call([&] { ++machine().kernel_launches, enqueue(*stream, call_of(launch)); });
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  return call([&] { *graph = counted(new Graph); });
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call([&] { delete graph, --state().other_resources; }, true);
}

// Nodes that do not form one chain could run in any order, so they are refused.
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* dependencies, size_t dependency_count,
                                   const cudaKernelNodeParams* launch) {
  *node = graph->nodes.size();
  const bool is_chained = *node == 0 || (dependency_count == 1 && *dependencies == *node - 1);
  if (!is_chained || !is_valid(*launch)) return cudaErrorInvalidValue;
  return call([&] { graph->nodes.push_back(call_of(*launch)); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  return call([&] { *executable = counted(new Graph(*graph)); });
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return cudaGraphDestroy(executable);
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* launch) {
  return call([&] { ++machine().graph_updates, executable->nodes.at(node) = call_of(*launch); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return call([&] {
    ++machine().graph_launches;
    for (const Call& node : executable->nodes) enqueue(*stream, node);
  });
}
