#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "isonnx/tensor.h"
#include "support/dice.h"

namespace isonnx::testing {

// Sizes and numbers that are hard on kernels, and the same on every target.
class Draws : public Dice {
 public:
  using Dice::Dice;

  // Around the widths of vectors and blocks, and now and then beyond a tile.
  int64_t length() {
    if (one_in(12)) return 1000 + below(1200);
    return one_in(2) ? 1 + below(20)
                     : one_of<int64_t>({16, 32, 64, 96, 128, 200, 256, 520}) + below(3) - 1;
  }

  // One value in `special_odds` is special; none are if that is 0.
  double real(int64_t special_odds) {
    if (special_odds != 0 && one_in(special_odds)) {
      return one_of<double>({0.0, -0.0, -0.0, INFINITY, -INFINITY, NAN, 1, -1, 2, 1e-42, FLT_MAX});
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
    for (uint8_t& value : values) value = are_extreme ? one_of({0, 127, 128, 255}) : bits();
    return values;
  }
};

}  // namespace isonnx::testing
