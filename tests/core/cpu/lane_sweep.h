#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>

#include "base/fail.h"
#include "cpu/cpu_kernels.h"
#include "support/draws.h"
#include "support/run.h"

namespace isonnx::testing {

// Has `compute` fill a tensor on every instruction set, on one thread and on two.
inline void expect_everywhere(const Tensor& expected,
                              const std::function<void(Kernels&, Tensor&)>& compute) {
  for (const InstructionSet& set : available_instruction_sets()) {
    for (const int count : {1, 2}) {
      Threads threads(count);
      CpuKernels kernels(set, Numerics::kFused, threads);
      Tensor actual(expected.type(), expected.shape());
      if (actual.type() != ElementType::kString && actual.size() > 0) {
        std::memset(actual.data(), 0x5a, actual.byte_size());
      }
      compute(kernels, actual);
      ASSERT_TRUE(same_bits(actual, expected)) << text_of(set.name, " on ", count, " threads");
    }
  }
}

// Runs `check` for seeds from 0 up, until one fails.
inline void sweep(int seeds, const std::function<void(Draws&)>& check) {
  for (int seed = 0; seed < seeds && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(text_of("seed ", seed));
    Draws draws(seed);
    check(draws);
  }
}

// IEEE 754-2019's operations, spelt out.
template <typename T>
T plain_maximum(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) || std::isnan(b)) return NAN;
    if (a == b) return std::signbit(a) ? b : a;
  }
  return a < b ? b : a;
}

template <typename T>
T plain_minimum(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return -plain_maximum(-a, -b);
  } else {
    return b < a ? b : a;
  }
}

}  // namespace isonnx::testing
