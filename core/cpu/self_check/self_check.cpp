#include "cpu/self_check/self_check.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "base/os/float_environment.h"
#include "cpu/self_check/trial.h"

namespace isonnx {
namespace self_check {

Operands::Operands() {
  uint32_t state = 1;
  const auto next = [&state] {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
  };
  // From 1/8 to 2.
  for (float& number : finite) number = std::bit_cast<float>((next() & 0x81ffffff) | 0x3e000000);

  using Limits = std::numeric_limits<float>;
  constexpr float kEdges[] = {0,
                              Limits::denorm_min(),
                              Limits::min(),
                              0x1.8p-24f,
                              0.5f,
                              1,
                              0x1.002p0f,
                              2.5f,
                              88.8f,
                              127.5f,
                              255.5f,
                              65520,
                              0x1p31f,
                              Limits::max(),
                              INFINITY};
  std::ranges::transform(finite.begin(), finite.begin() + special.size(), special.begin(),
                         [](float number) { return number * 5; });
  for (size_t i = 0; i < std::size(kEdges); ++i) {
    special[2 * i] = kEdges[i];
    special[2 * i + 1] = -kEdges[i];
  }
  special[2 * std::size(kEdges)] = NAN;

  constexpr uint32_t kExtremes[] = {0x80808080, 0xffffffff, 0x7f7f7f7f, 0x00ff8000};
  for (uint32_t& word : words) {
    word = next();
    if (word % 3 == 0) word = kExtremes[word >> 30];
  }
}

void Checksum::add(std::span<const int32_t> numbers) {
  for (const int32_t number : numbers) add(static_cast<uint32_t>(number));
}

void Checksum::add(std::span<const float> numbers) {
  for (const float number : numbers) add(std::isnan(number) ? 1 : std::bit_cast<uint32_t>(number));
}

}  // namespace self_check

const char* find_faulty_kernel(const InstructionSet& set) {
  const StandardFloatEnvironment environment;
  const self_check::Operands operands;
  for (const auto trials : {self_check::dot_trials(), self_check::lane_trials()}) {
    for (const self_check::Trial& trial : trials) {
      self_check::Checksum results;
      trial.run(set, operands, results);
      if (results.value() != trial.checksum) return trial.kernel;
    }
  }
  return nullptr;
}

}  // namespace isonnx
