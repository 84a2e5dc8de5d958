#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <initializer_list>

#include "base/fail.h"
#include "kernels/cpu/cpu_kernels.h"
#include "support/run.h"

namespace isonnx::testing {

// SplitMix64, so that every target draws the same problems.
class Draws {
 public:
  explicit Draws(uint64_t seed) : state_(seed) {}

  uint64_t bits() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  int64_t below(int64_t limit) { return static_cast<int64_t>(bits() % limit); }
  bool one_in(int64_t odds) { return below(odds) == 0; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<int64_t>(choices.size()))];
  }

  // Around the widths of vectors and blocks, and now and then beyond a tile.
  int64_t length() {
    if (one_in(12)) return 1000 + below(1200);
    return one_in(2) ? 1 + below(20)
                     : pick<int64_t>({16, 32, 64, 96, 128, 200, 256, 520}) + below(3) - 1;
  }

  // One value in `special_odds` is special; none are if that is 0.
  double real(int64_t special_odds) {
    if (special_odds != 0 && one_in(special_odds)) {
      return pick<double>({0.0, -0.0, -0.0, INFINITY, -INFINITY, NAN, 1, -1, 2, 1e-42, FLT_MAX});
    }
    return std::ldexp(static_cast<double>(static_cast<int64_t>(bits())),
                      static_cast<int>(below(8)) - 66);
  }

  template <typename T>
  Tensor numbers(const Shape& shape, int64_t special_odds) {
    Tensor result(element_type_of<T>(), shape);
    for (T& value : result.values<T>()) {
      if constexpr (std::is_floating_point_v<T>) {
        value = static_cast<T>(real(special_odds));
      } else {
        value = static_cast<T>(static_cast<int64_t>(bits()) >> below(64));
      }
    }
    return result;
  }

 private:
  uint64_t state_;
};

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
