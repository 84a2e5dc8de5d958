#pragma once

#include <cuda_runtime.h>

#include "backend/provider.h"
#include "base/function_ref.h"

namespace isonnx::cuda {

// Throws unless `result` is success. `action` completes "cannot ...".
void check(cudaError_t result, const char* action);

// Runs `action`, and turns what it throws into a value that may leave the library.
Status status_of(FunctionRef<void()> action);

}  // namespace isonnx::cuda
