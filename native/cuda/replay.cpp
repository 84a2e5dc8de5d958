#include "replay.h"

#include <algorithm>
#include <cstring>

#include "status.h"

namespace isonnx::cuda {
namespace {

constexpr size_t kShortestGraph = 3;
constexpr size_t kMostEntries = 64;

// Calls visit(index, offset of the parameter, description) for each launch.
template <class Visit>
void for_each_launch(Batch& batch, Visit visit) {
  size_t offset = 0;
  for (size_t index = 0; index < batch.launches.size(); ++index) {
    const Launch& launch = batch.launches[index];
    void* parameter = batch.parameters.data() + offset;
    cudaKernelNodeParams call{};
    call.func = launch.kernel;
    call.gridDim = dim3(launch.blocks);
    call.blockDim = dim3(launch.threads);
    call.sharedMemBytes = launch.shared_bytes;
    call.kernelParams = &parameter;
    visit(index, offset, call);
    offset += launch.parameter_bytes;
  }
}

}  // namespace

Replayer::~Replayer() {
  for (Entry& entry : entries_) drop_graph(entry);
}

void Replayer::submit(Batch& batch, int position) {
  if (batch.launches.size() < kShortestGraph) return launch_each(batch);
  const auto entry = std::ranges::find_if(entries_, [&](const Entry& known) {
    return known.position == position && known.batch.launches == batch.launches;
  });
  if (entry == entries_.end()) {
    remember(batch, position);
    return launch_each(batch);
  }
  entries_.splice(entries_.begin(), entries_, entry);
  if (entry->executable == nullptr) {
    build_graph(*entry, batch);
  } else {
    update_graph(*entry, batch);
  }
  check(cudaGraphLaunch(entry->executable, stream_), "launch a graph");
}

void Replayer::launch_each(Batch& batch) {
  for_each_launch(batch, [&](size_t, size_t, const cudaKernelNodeParams& call) {
    check(cudaLaunchKernel(call.func, call.gridDim, call.blockDim, call.kernelParams,
                           call.sharedMemBytes, stream_),
          "launch a kernel");
  });
}

void Replayer::remember(const Batch& batch, int position) {
  if (entries_.size() < kMostEntries) entries_.emplace_back();
  entries_.splice(entries_.begin(), entries_, std::prev(entries_.end()));
  Entry& entry = entries_.front();
  drop_graph(entry);
  entry.position = position;
  entry.batch.launches = batch.launches;
}

void Replayer::build_graph(Entry& entry, Batch& batch) {
  drop_graph(entry);
  entry.batch.parameters = batch.parameters;
  entry.nodes.resize(batch.launches.size());
  check(cudaGraphCreate(&entry.graph, 0), "create a graph");
  for_each_launch(batch, [&](size_t index, size_t, const cudaKernelNodeParams& call) {
    const cudaGraphNode_t* previous = index > 0 ? &entry.nodes[index - 1] : nullptr;
    check(cudaGraphAddKernelNode(&entry.nodes[index], entry.graph, previous, index > 0, &call),
          "add a kernel to a graph");
  });
  check(cudaGraphInstantiate(&entry.executable, entry.graph, 0), "instantiate a graph");
}

void Replayer::update_graph(Entry& entry, Batch& batch) {
  for_each_launch(batch, [&](size_t index, size_t offset, const cudaKernelNodeParams& call) {
    std::byte* known = entry.batch.parameters.data() + offset;
    const size_t bytes = batch.launches[index].parameter_bytes;
    if (std::memcmp(known, *call.kernelParams, bytes) == 0) return;
    check(cudaGraphExecKernelNodeSetParams(entry.executable, entry.nodes[index], &call),
          "update a graph");
    std::memcpy(known, *call.kernelParams, bytes);
  });
}

void Replayer::drop_graph(Entry& entry) {
  if (entry.executable != nullptr) device_.note(cudaGraphExecDestroy(entry.executable));
  if (entry.graph != nullptr) device_.note(cudaGraphDestroy(entry.graph));
  entry.executable = nullptr;
  entry.graph = nullptr;
}

}  // namespace isonnx::cuda
