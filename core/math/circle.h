// Points on the unit circle, at exact fractions of a turn.
#pragma once

#include <cstdint>

#include "math/trigonometry.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace math {

struct CirclePoint {
  double cosine;
  double sine;
};

// At the angle 2 pi * steps / whole, for 0 <= steps < 2^59 and 0 < whole <= 2^53.
// Whole quarter turns give exactly +0, 1 and -1.
ISONNX_OUTLINE CirclePoint circle_point(int64_t steps, int64_t whole) {
  using namespace detail;
  const int64_t quarters = (8 * steps + whole) / (2 * whole);
  const auto rest = static_cast<double>(4 * steps - quarters * whole);
  const Angle<double> angle = {
      static_cast<double>(quarters % 4),
      pair_of(rest) / pair_of(static_cast<double>(whole)) * half_pi<double>()};
  return {cosine_of(angle) + 0.0, sine_of(angle) + 0.0};
}

// The same bits, for a multiple of 2^-53 in [0, 1) that is steps / whole.
ISONNX_INLINE CirclePoint circle_point_of_turn(double turn) {
  using namespace detail;
  const double nearest = (4 * turn + 0x1p52) - 0x1p52;
  // A tie goes up.
  const double quarters = nearest + simd::zero_unless(4 * turn - nearest == 0.5, 1.0);
  const Angle<double> angle = {quarters, pair_of(4 * turn - quarters) * half_pi<double>()};
  return {cosine_of(angle) + 0.0, sine_of(angle) + 0.0};
}

}  // namespace math
}  // namespace ISONNX_ISA
}  // namespace isonnx
