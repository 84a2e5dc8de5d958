#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <list>
#include <vector>

#include "device.h"

namespace isonnx::cuda {

// One kernel call, apart from the value of its single parameter.
struct Launch {
  cudaKernel_t kernel;
  uint32_t blocks;
  uint32_t threads;
  uint32_t shared_bytes;
  uint32_t parameter_bytes;

  bool operator==(const Launch&) const = default;
};

// Launches that have been recorded, with their parameters one after the other.
struct Batch {
  std::vector<Launch> launches;
  std::vector<std::byte> parameters;
};

// Submits batches. One whose launches have come before, as they do when a model meets the same
// shapes again, runs as a CUDA graph. Every parameter is compared with the graph's and updated if
// it differs, so a replay never depends on a guess about what stays the same between runs.
class Replayer {
 public:
  Replayer(Device& device, cudaStream_t stream) : device_(device), stream_(stream) {}
  Replayer(const Replayer&) = delete;
  Replayer& operator=(const Replayer&) = delete;
  ~Replayer();

  // `position` counts the batches since the last wait, and tells a model's equal layers apart.
  void submit(Batch& batch, int position);

 private:
  struct Entry {
    int position = 0;
    Batch batch;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    std::vector<cudaGraphNode_t> nodes;
  };

  void launch_each(Batch& batch);
  void remember(const Batch& batch, int position);
  void build_graph(Entry& entry, Batch& batch);
  static void update_graph(Entry& entry, Batch& batch);
  void drop_graph(Entry& entry);

  Device& device_;
  cudaStream_t stream_;
  std::list<Entry> entries_;  // The last used comes first.
};

}  // namespace isonnx::cuda
