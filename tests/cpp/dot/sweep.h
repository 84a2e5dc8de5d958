#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <vector>

#include "kernels/cpu/cpu_kernels.h"

namespace isonnx::testing {

// The same numbers on every target.
class Draws {
 public:
  explicit Draws(uint64_t seed) : state_(seed * 0x9e3779b97f4a7c15 + 1) {}

  uint32_t bits() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<uint32_t>(state_ >> 32);
  }
  int64_t between(int64_t low, int64_t high) { return low + bits() % (high - low + 1); }
  bool one_in(int64_t count) { return between(1, count) == 1; }
  int64_t among(std::initializer_list<int64_t> choices) {
    return choices.begin()[bits() % choices.size()];
  }

  // Ordinary numbers, or short ones whose sums hit ties, or tiny ones, or some special values.
  std::vector<float> floats(int64_t count) {
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    constexpr float kSpecial[] = {0.0f, -0.0f, kInfinity, -kInfinity, NAN, 0x1p-149f, 0x1.8p127f};
    const int64_t kind = between(0, 7);
    std::vector<float> values(count);
    values.reserve(1);  // As in a run, even an empty matrix has an address.
    for (float& value : values) {
      value = static_cast<float>(static_cast<int32_t>(bits())) * 0x1p-31f;
      if (kind == 0) value = std::ldexp(std::round(value * 64), static_cast<int>(between(-12, 12)));
      if (kind == 1) value *= 0x1p-75f;
      if (kind == 2 && one_in(count / 4 + 2)) value = kSpecial[between(0, 6)];
    }
    return values;
  }

  std::vector<uint8_t> bytes(int64_t count) {
    const bool are_extreme = one_in(3);
    std::vector<uint8_t> values(count);
    values.reserve(1);
    for (uint8_t& value : values) value = are_extreme ? among({0, 127, 128, 255}) : bits();
    return values;
  }

 private:
  uint64_t state_;
};

inline float link(Numerics numerics, float sum, float a, float b) {
  return numerics == Numerics::kFused ? std::fma(a, b, sum) : sum + a * b;
}

inline Numerics numerics_for(int seed) {
  return seed % 3 == 0 ? Numerics::kUnfused : Numerics::kFused;
}

// An epilogue that adds input 1, which shows whether each output met its own operand.
inline Program sum_of_two() {
  Program program;
  program.instructions.push_back(
      {Opcode::kAdd, 0, {{Operand::Kind::kInput, 0}, {Operand::Kind::kInput, 1}}});
  program.result = {Operand::Kind::kRegister, 0};
  return program;
}

// Calls run(kernels, output) on each instruction set, with one and two threads.
template <typename Number, typename Run>
void expect_everywhere(Numerics numerics, const std::vector<Number>& expected, const Run& run) {
  static Threads one(1);
  static Threads two(2);
  constexpr Number kUntouched = 12345;
  for (const InstructionSet& set : available_instruction_sets()) {
    for (Threads* threads : {&one, &two}) {
      CpuKernels kernels(set, numerics, *threads);
      std::vector<Number> actual(expected.size() + 64, kUntouched);
      run(kernels, actual.data());
      threads->release_workers();
      for (size_t i = 0; i < actual.size(); ++i) {
        const Number wanted = i < expected.size() ? expected[i] : kUntouched;
        if (actual[i] == wanted && std::signbit(actual[i]) == std::signbit(wanted)) continue;
        if (std::isnan(actual[i]) && std::isnan(wanted)) continue;
        FAIL() << set.name << ", " << threads->count() << " threads: element " << i << " is "
               << std::hexfloat << actual[i] << ", not " << wanted;
      }
    }
  }
}

}  // namespace isonnx::testing
