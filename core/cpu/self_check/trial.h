#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "cpu/instruction_set.h"

namespace isonnx::self_check {

// The same in every trial. The arrays are longer than any kernel reads.
struct Operands {
  Operands();

  // Of both signs and with full mantissas, so that a wrong rounding or order shows.
  std::array<float, 1024> finite;
  // Zeros, subnormals, ties, the types' limits, infinities and a NaN, between ordinary numbers.
  std::array<float, 64> special;
  // Their bytes are often 0, 127, 128 or 255.
  std::array<uint32_t, 320> words;
};

// Of a trial's results. Any one wrong number changes it.
class Checksum {
 public:
  void add(std::span<const int32_t> numbers);
  // All NaNs count as one, as processors may differ in their bits.
  void add(std::span<const float> numbers);

  uint32_t value() const { return value_; }

 private:
  void add(uint32_t bits) { value_ = (std::rotl(value_, 13) ^ bits) * 0x9e3779b1; }

  uint32_t value_ = 1;
};

struct Trial {
  const char* kernel;
  void (*run)(const InstructionSet& set, const Operands& operands, Checksum& results);
  // What the portable code gives, which a test confirms. Running that code here too would make a
  // WebAssembly engine compile it, which takes milliseconds.
  uint32_t checksum;
};

std::span<const Trial> dot_trials();
std::span<const Trial> lane_trials();

}  // namespace isonnx::self_check
