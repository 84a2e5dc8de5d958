#include "stream.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/shapes.h"
#include "status.h"

namespace isonnx::cuda {
namespace {

// Short enough that the device starts while the host still records, and long enough that a graph
// saves most of the launches' cost.
constexpr size_t kBatchLength = 128;

constexpr size_t kStagingBytes = 1 << 20;
constexpr size_t kLargestStaged = 1 << 17;
constexpr int64_t kStagingAlignment = 16;

}  // namespace

Stream::Stream(std::shared_ptr<Device> device)
    : device_(std::move(device)),
      fault_(device_->allocate_pinned(sizeof(Fault))),
      staging_(device_->allocate_pinned(kStagingBytes)) {
  *fault_site().fault = {};
  const Device::Scope scope(*device_);
  // A blocking stream, so that it waits for what the caller has put on the default stream.
  check(cudaStreamCreate(&stream_), "create a stream");
  replayer_.emplace(*device_, stream_);
}

Stream::~Stream() {
  const Device::Scope scope(*device_);
  reset();
  replayer_.reset();
  device_->note(cudaStreamDestroy(stream_));
}

void Stream::begin_work() {
  if (is_busy_) return;
  device_->start_parking(parked_);
  is_busy_ = true;
}

void Stream::record(const Launch& launch, const void* parameter) {
  begin_work();
  const auto* bytes = static_cast<const std::byte*>(parameter);
  batch_.parameters.insert(batch_.parameters.end(), bytes, bytes + launch.parameter_bytes);
  batch_.launches.push_back(launch);
  if (batch_.launches.size() == kBatchLength) submit();
}

void Stream::submit() {
  if (batch_.launches.empty()) return;
  const Device::Scope scope(*device_);
  replayer_->submit(batch_, submitted_batches_++);
  batch_.launches.clear();
  batch_.parameters.clear();
}

void* Stream::workspace(Workspace purpose, size_t bytes) {
  Block& block = workspaces_[static_cast<size_t>(purpose)];
  if (bytes > block.bytes) block = {device_->allocate(bytes), bytes};
  return block.memory.get();
}

const void* Stream::stage(const void* host, size_t bytes) {
  if (bytes > std::min(kLargestStaged, kStagingBytes - staged_bytes_)) return nullptr;
  void* copy = static_cast<std::byte*>(staging_.get()) + staged_bytes_;
  staged_bytes_ += round_up(static_cast<int64_t>(bytes), kStagingAlignment);
  return std::memcpy(copy, host, bytes);
}

void Stream::transfer(void* target, const void* source, size_t bytes, cudaMemcpyKind direction) {
  begin_work();
  submit();
  const Device::Scope scope(*device_);
  check(cudaMemcpyAsync(target, source, bytes, direction, stream_), "copy memory");
}

void Stream::upload(void* device, const void* host, size_t bytes) {
  transfer(device, host, bytes, cudaMemcpyHostToDevice);
  // If the caller's memory is pinned, the copy has only been started.
  check(cudaStreamSynchronize(stream_), "finish an upload");
}

void Stream::download(void* host, const void* device, size_t bytes) {
  transfer(host, device, bytes, cudaMemcpyDeviceToHost);
}

Fault Stream::wait() {
  if (!is_busy_) return {};
  submit();
  const Device::Scope scope(*device_);
  check(cudaStreamSynchronize(stream_), "finish its work");
  const Fault found = *fault_site().fault;
  is_busy_ = false;
  reset();
  device_->check_noted();
  return found;
}

void Stream::reset() {
  if (std::exchange(is_busy_, false)) {
    const Device::Scope scope(*device_);
    device_->note(cudaStreamSynchronize(stream_));
  }
  batch_.launches.clear();
  batch_.parameters.clear();
  submitted_batches_ = 0;
  staged_bytes_ = 0;
  *fault_site().fault = {};
  device_->stop_parking(parked_);
}

}  // namespace isonnx::cuda
