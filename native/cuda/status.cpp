#include "status.h"

#include <string_view>

#include "base/fail.h"

namespace isonnx::cuda {

void check(cudaError_t result, const char* action) {
  if (result == cudaSuccess) return;
  fail(result == cudaErrorMemoryAllocation ? ErrorCode::kOutOfMemory : ErrorCode::kDeviceError,
       "CUDA cannot ", action, ": ", cudaGetErrorString(result), " (", cudaGetErrorName(result),
       ")");
}

Status status_of(FunctionRef<void()> action) {
  try {
    try {
      action();
      return std::nullopt;
    } catch (...) {
      rethrow_at("");
    }
  } catch (const Error& error) {
    Failure failure{error.code(), nullptr, {}};
    std::string_view(error.cause()).copy(failure.cause, sizeof(failure.cause) - 1);
    return failure;
  }
}

}  // namespace isonnx::cuda
