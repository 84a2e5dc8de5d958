#include "cpu/host/hidden_keys.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace isonnx {

bool rises_with_scores(const Program& before) {
  using enum Opcode;
  // Tanh may fall by a last bit, which the factors after it magnify.
  constexpr double kMostGain = 1e4;
  double gain = 0;
  bool has_added = false;  // That may give NaN for a low score alone, and Tanh would hide it.
  bool follows_scores[kMaxProgramRegisters] = {};
  const auto follows = [&](Operand x) {
    return x.kind == Operand::Kind::kRegister ? follows_scores[x.index]
                                              : x.kind == Operand::Kind::kInput && x.index == 0;
  };
  const auto factor_of = [&](Operand x) {
    return x.kind == Operand::Kind::kConstant ? before.constants[x.index].real : 0;
  };
  for (const auto& [opcode, target, x] : before.instructions) {
    const auto followers = std::count_if(x, x + arity_of(opcode), follows);
    if (followers > 1) return false;
    if (followers == 1 && (opcode == kMul || opcode == kDiv)) {
      const double factor =
          opcode == kDiv ? 1 / factor_of(x[1]) : factor_of(x[follows(x[0]) ? 1 : 0]);
      if (!(factor > 0 && std::isfinite(factor))) return false;
      gain *= std::max(factor, 1.0);
    } else if (followers == 1) {
      const bool rises = opcode == kAdd || opcode == kRoundToFloat16 ||
                         opcode == kRoundToBFloat16 || (opcode == kSelect && !follows(x[0])) ||
                         (opcode == kTanh && gain == 0 && !has_added);
      if (!rises) return false;
      if (opcode == kTanh) gain = 1;
      has_added |= opcode == kAdd;
    }
    follows_scores[target] = followers == 1;
  }
  return gain <= kMostGain;
}

float largest_magnitude(const float* numbers, int64_t count) {
  int32_t bits = 0;
  for (int64_t i = 0; i < count; ++i) {
    bits = std::max(bits, std::bit_cast<int32_t>(numbers[i]) & INT32_MAX);
  }
  return std::bit_cast<float>(bits);
}

int64_t likely_end(const float* row, int64_t length, float largest) {
  // The mildest masks in use add -10,000.
  constexpr float kDrop = 4096;
  while (length > 1 && row[length - 1] < largest - kDrop) --length;
  return length;
}

bool stays_hidden(float bound, float largest) {
  // exp gives 0 from -104 down. The rest of the margin is for a rounding to bfloat16.
  return std::isfinite(largest) && bound < largest - 256 - std::abs(largest) / 16;
}

}  // namespace isonnx
