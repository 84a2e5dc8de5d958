#pragma once

#include <cstddef>
#include <cstdint>

#include "isonnx/export.h"

namespace isonnx::emulation {

// What the emulated computer is like, and what has happened on it.
struct Machine {
  int driver_version = 13000;
  bool has_device = true;
  int capability = 90;
  int multiprocessors = 8;
  size_t memory_bytes = SIZE_MAX;
  int64_t failing_call = -1;  // The value of `calls` at which one fails.

  int64_t calls = 0;
  int64_t kernel_launches = 0;  // Outside graphs.
  int64_t graph_launches = 0;
  int64_t graph_updates = 0;
  int64_t allocations = 0;
  int64_t uploaded_bytes = 0;  // By copies, not by kernels.
  int64_t downloaded_bytes = 0;
};

// Tests may change it while no session runs.
ISONNX_API Machine& machine();

// Blocks of memory, streams and graphs that have not been released.
ISONNX_API int64_t live_resources();

}  // namespace isonnx::emulation
