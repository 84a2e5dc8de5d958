#include "ops/sampling/resize_axis.h"

#include <algorithm>
#include <cmath>
#include "math/cubic.h"

namespace isonnx {

using Coordinates = ResizeRules::Coordinates;
using Mode = ResizeRules::Mode;
using Rounding = ResizeRules::Rounding;

double ResizeAxis::coordinate(const ResizeRules& rules, int64_t position) const {
  const auto x = static_cast<double>(position);
  const auto size = static_cast<double>(input);
  const double stretched = size * numerator / denominator;
  const auto last = static_cast<double>(output - 1);
  // The float32 next to 1/3 means a third, so picking a pixel must not see its error.
  const bool narrows = has_float32_scale && rules.mode == Mode::kNearest && input < (1 << 22);
  const auto unscaled = [&](double value) -> double {
    const double quotient = value * denominator / numerator;
    return narrows ? static_cast<float>(quotient) : quotient;
  };
  switch (rules.coordinates) {
    case Coordinates::kHalfPixel: return unscaled(x + 0.5) - 0.5;
    case Coordinates::kHalfPixelSymmetric:
      // From the centre, with one division, so that a coordinate that lies on a tie stays on it.
      if (rules.mode == Mode::kNearest) {
        return (size - 1) / 2 + unscaled(x + 0.5 - static_cast<double>(output) / 2);
      }
      return size / 2 * (1 - static_cast<double>(output) / stretched) + unscaled(x + 0.5) - 0.5;
    case Coordinates::kPytorchHalfPixel: return output > 1 ? unscaled(x + 0.5) - 0.5 : 0;
    case Coordinates::kAlignCorners: return output > 1 ? x * (size - 1) / last : 0;
    case Coordinates::kAsymmetric: return unscaled(x);
    case Coordinates::kTfHalfPixelForNn: return unscaled(x + 0.5);
    case Coordinates::kTfCropAndResize: break;
  }
  if (output == 1) return 0.5 * (roi_start + roi_end) * (size - 1);
  return x * (roi_end - roi_start) * (size - 1) / last + roi_start * (size - 1);
}

bool ResizeAxis::keeps_length(const ResizeRules& rules) const {
  const bool whole =
      rules.coordinates != Coordinates::kTfCropAndResize || (roi_start == 0 && roi_end == 1);
  return whole && input == output;
}

bool ResizeAxis::is_identity(const ResizeRules& rules) const {
  const bool joins_corners = rules.coordinates == Coordinates::kAlignCorners ||
                             rules.coordinates == Coordinates::kTfCropAndResize;
  return keeps_length(rules) && (numerator == denominator || (joins_corners && !rules.antialias));
}

namespace {

// Also keeps a coordinate that is far outside, or NaN, within the range of an integer.
double bounded_coordinate(const ResizeRules& rules, const ResizeAxis& axis, int64_t position) {
  const double x = axis.coordinate(rules, position);
  return x > -1 ? std::min(x, static_cast<double>(axis.input)) : -1;
}

int32_t clamped_position(const ResizeAxis& axis, double position) {
  return static_cast<int32_t>(std::clamp(position, 0.0, static_cast<double>(axis.input - 1)));
}

double rounded(double x, Rounding rounding) {
  const double below = std::floor(x);
  switch (rounding) {
    case Rounding::kHalfDown: return x - below > 0.5 ? below + 1 : below;
    case Rounding::kHalfUp: return x - below >= 0.5 ? below + 1 : below;
    case Rounding::kCeil: return std::ceil(x);
    default: return below;
  }
}

}  // namespace

Tensor nearest_positions(Context& context, const ResizeRules& rules, const ResizeAxis& axis) {
  const bool takes_ceiling =
      rules.rounding == Rounding::kByDirection && axis.numerator < axis.denominator;
  const Rounding rounding = takes_ceiling ? Rounding::kCeil : rules.rounding;
  Tensor positions = context.host_scratch(ElementType::kInt32, {axis.output});
  for (const int64_t i : Paced(axis.output, 8)) {
    positions.data<int32_t>()[i] =
        clamped_position(axis, rounded(bounded_coordinate(rules, axis, i), rounding));
  }
  return positions;
}

ResizeTaps interpolation_taps(Context& context, const ResizeRules& rules, const ResizeAxis& axis,
                              ElementType weight_type) {
  const bool cubic = rules.mode == Mode::kCubic;
  const double scale = rules.antialias ? std::min(axis.numerator / axis.denominator, 1.0) : 1.0;
  const double reach = std::ceil((cubic ? 2 : 1) / scale);
  const Shape shape{axis.output, 2 * static_cast<int64_t>(reach)};
  ResizeTaps taps{context.host_scratch(ElementType::kInt32, shape),
                  context.host_scratch(weight_type, shape)};
  Tensor row = context.host_scratch(ElementType::kFloat64, {shape[1]});
  auto* weights = row.data<double>();
  for (const int64_t i : Paced(axis.output, 8 * shape[1])) {
    const double x = bounded_coordinate(rules, axis, i);
    const double first = std::floor(x) - reach + 1;
    double total = 0;
    for (const int64_t tap : Paced(shape[1], 8)) {
      const double position = first + static_cast<double>(tap);
      const double distance = (position - x) * scale;
      double weight =
          cubic ? cubic_weight(distance, rules.cubic_a) : std::max(1 - std::abs(distance), 0.0);
      const int32_t inside = clamped_position(axis, position);
      if (rules.exclude_outside && inside != position) weight = 0;
      // A tap without weight must not bring in its pixel's NaN or infinity.
      taps.positions.data<int32_t>()[i * shape[1] + tap] =
          weight == 0 ? clamped_position(axis, std::floor(x)) : inside;
      weights[tap] = weight;
      total += weight;
    }
    if (total == 0 || !(rules.exclude_outside || rules.antialias)) total = 1;
    for (const int64_t tap : Paced(shape[1], 2)) {
      const double weight = weights[tap] / total;
      if (weight_type == ElementType::kFloat64) {
        taps.weights.data<double>()[i * shape[1] + tap] = weight;
      } else {
        taps.weights.data<float>()[i * shape[1] + tap] = static_cast<float>(weight);
      }
    }
  }
  return taps;
}

}  // namespace isonnx
