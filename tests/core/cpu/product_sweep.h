#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <vector>

#include "cpu/cpu_kernels.h"
#include "support/draws.h"

namespace isonnx::testing {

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

// Calls run(set, threads, output) on each instruction set, with one and two threads.
template <typename Number, typename Run>
void expect_on_each_set(const std::vector<Number>& expected, const Run& run) {
  static Threads one(1);
  static Threads two(2);
  constexpr Number kUntouched = 12345;
  for (const InstructionSet& set : available_instruction_sets()) {
    for (Threads* threads : {&one, &two}) {
      std::vector<Number> actual(expected.size() + 64, kUntouched);
      run(set, *threads, actual.data());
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

// Likewise run(kernels, output).
template <typename Number, typename Run>
void expect_everywhere(Numerics numerics, const std::vector<Number>& expected, const Run& run) {
  expect_on_each_set(expected, [&](const InstructionSet& set, Threads& threads, Number* output) {
    CpuKernels kernels(set, numerics, threads);
    run(kernels, output);
  });
}

}  // namespace isonnx::testing
