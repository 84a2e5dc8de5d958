#pragma once

#include <climits>
#include <cstdint>
#include <string>

#include "base/function_ref.h"

namespace isonnx {

// What this process may use.
struct Resources {
  int cores = 1;                 // Hardware threads, of those that its affinity allows.
  int quota = INT_MAX;           // How many it may keep busy all the time, and at least 1.
  uint64_t memory = UINT64_MAX;  // Bytes.
};

// As the system told at the first call.
const Resources& resources();

// For a host that knows more than the system tells the core. It must come before any job.
void set_resources(const Resources& known);

// The least of `machine` and of the limits of the process's Linux control groups, of either
// version. `read` gives a file's text, which is empty if there is none.
Resources within_control_groups(Resources machine,
                                FunctionRef<std::string(const std::string& path)> read);

}  // namespace isonnx
