#include "device.h"

#include <algorithm>

#include "base/fail.h"
#include "status.h"

namespace isonnx::cuda {
namespace {

constexpr int kOldestCapability = 75;

void check_driver() {
  int version = 0;
  check(cudaDriverGetVersion(&version), "ask for the driver's version");
  if (version == 0) fail(ErrorCode::kDeviceUnavailable, "no NVIDIA driver is installed");
  if (version / 1000 < CUDART_VERSION / 1000) {
    fail(ErrorCode::kDeviceUnavailable, "the NVIDIA driver supports CUDA ", version / 1000, ".",
         version % 1000 / 10, ", but ", CUDART_VERSION / 1000, ".0 is needed");
  }
}

int attribute_of(int ordinal, cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, ordinal), "describe the device");
  return value;
}

}  // namespace

Device::Scope::Scope(Device& device) : device_(device), previous_(device.ordinal_) {
  device_.note(cudaGetDevice(&previous_));
  if (previous_ != device_.ordinal_) device_.note(cudaSetDevice(device_.ordinal_));
}

Device::Scope::~Scope() {
  if (previous_ != device_.ordinal_) device_.note(cudaSetDevice(previous_));
}

Device::Device() {
  check_driver();
  if (const cudaError_t result = cudaGetDevice(&ordinal_); result != cudaSuccess) {
    fail(ErrorCode::kDeviceUnavailable, cudaGetErrorString(result), " (", cudaGetErrorName(result),
         ")");
  }
  const int major = attribute_of(ordinal_, cudaDevAttrComputeCapabilityMajor);
  const int minor = attribute_of(ordinal_, cudaDevAttrComputeCapabilityMinor);
  if (major * 10 + minor < kOldestCapability) {
    fail(ErrorCode::kDeviceUnavailable, "the GPU has compute capability ", major, ".", minor,
         ", but 7.5 is needed");
  }
  multiprocessors_ = attribute_of(ordinal_, cudaDevAttrMultiProcessorCount);
  // This creates the context, which fails if the device is full or is held by another process.
  check(cudaSetDevice(ordinal_), "open the device");
}

std::shared_ptr<void> Device::own(void* memory, cudaError_t (*release)(void*)) {
  return {memory, [device = shared_from_this(), release](void* block) {
            const Scope scope(*device);
            device->note(release(block));
          }};
}

std::shared_ptr<void> Device::allocate(size_t bytes) {
  const Scope scope(*this);
  void* memory = nullptr;
  const cudaError_t result = cudaMalloc(&memory, std::max<size_t>(bytes, 1));
  if (result == cudaErrorMemoryAllocation) {
    fail(ErrorCode::kOutOfMemory, "the GPU has no room for ", bytes, " more bytes");
  }
  check(result, "allocate memory");
  return {memory, [this, block = own(memory, cudaFree)](void*) mutable {
            const std::shared_ptr<void> dropped = std::move(block);
            const std::lock_guard lock(mutex_);
            for (Parked* parked : parking_) parked->push_back(dropped);
          }};
}

std::shared_ptr<void> Device::allocate_pinned(size_t bytes) {
  const Scope scope(*this);
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped), "allocate pinned host memory");
  return own(memory, cudaFreeHost);
}

void Device::start_parking(Parked& parked) {
  const std::lock_guard lock(mutex_);
  parking_.push_back(&parked);
}

void Device::stop_parking(Parked& parked) {
  {
    const std::lock_guard lock(mutex_);
    std::erase(parking_, &parked);
  }
  parked.clear();
}

void Device::note(cudaError_t result) {
  if (result != cudaSuccess) noted_ = result;
}

void Device::check_noted() {
  check(noted_.exchange(cudaSuccess), "select the device or release a resource");
}

}  // namespace isonnx::cuda
