#pragma once

#include <vector>

#include "math/loops.h"
#include "simd/target.h"

namespace isonnx {

// clang-format off
inline namespace scalar { testing::FunctionLoops function_loops(); }
namespace avx2 { testing::FunctionLoops function_loops(); }
namespace avx512 { testing::FunctionLoops function_loops(); }
namespace neon { testing::FunctionLoops function_loops(); }
namespace wasm128 { testing::FunctionLoops function_loops(); }
// clang-format on

namespace testing {

// Those that this machine runs, fastest first.
inline std::vector<FunctionLoops> available_loops() {
#ifdef __wasm__
  return {wasm128::function_loops()};
#else
  std::vector<FunctionLoops> loops;
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v4")) loops.push_back(avx512::function_loops());
  if (__builtin_cpu_supports("x86-64-v3")) loops.push_back(avx2::function_loops());
#elif defined(__aarch64__)
  loops.push_back(neon::function_loops());
#endif
  loops.push_back(scalar::function_loops());
  return loops;
#endif
}

}  // namespace testing
}  // namespace isonnx
