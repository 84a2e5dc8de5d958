#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <vector>

namespace isonnx::emulation {

inline constexpr size_t kSharedBytes = size_t{48} * 1024;
inline constexpr unsigned kMostThreads = 1024;
// What memory holds before anything is written: a NaN in every float type.
inline constexpr int kPoison = 0xff;

struct Call {
  const Kernel* kernel;
  unsigned blocks;
  unsigned threads;
  size_t shared_bytes;
  std::vector<std::byte> parameter;
};

// Runs the blocks one at a time, and their threads as fibers, both in shuffled order. A thread
// runs until it meets a barrier or a shuffle, so a missing barrier gives wrong values, and one
// that not all threads reach ends the process. Calls must not overlap.
void run_grid(const Call& call);

}  // namespace isonnx::emulation
