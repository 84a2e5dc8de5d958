#pragma once

#include <cstdint>

#include "ops/context.h"

// What each output position along one axis of a Resize reads.
namespace isonnx {

struct ResizeRules {
  enum class Mode : uint8_t { kNearest, kLinear, kCubic };
  enum class Coordinates : uint8_t {
    kHalfPixel,
    kHalfPixelSymmetric,
    kPytorchHalfPixel,
    kAlignCorners,
    kAsymmetric,
    kTfHalfPixelForNn,
    kTfCropAndResize,
  };
  // Before opset 11, growing axes take the floor and shrinking ones the ceiling.
  enum class Rounding : uint8_t { kHalfDown, kHalfUp, kFloor, kCeil, kByDirection };

  Mode mode = Mode::kNearest;
  Coordinates coordinates = Coordinates::kAsymmetric;
  Rounding rounding = Rounding::kByDirection;
  double cubic_a = 0;
  bool exclude_outside = false;
  bool antialias = false;
};

struct ResizeAxis {
  size_t axis;
  int64_t input;
  int64_t output;
  // The scale is a fraction, so that coordinates that sizes put on a tie stay on it.
  double numerator = 1;
  double denominator = 1;
  bool has_float32_scale = false;
  double roi_start = 0;
  double roi_end = 1;

  double coordinate(const ResizeRules& rules, int64_t position) const;
  // Whether the output is as long as the input, and covers all of it.
  bool keeps_length(const ResizeRules& rules) const;
  // Whether the output is the input, whatever happens along the other axes.
  bool is_identity(const ResizeRules& rules) const;
};

// int32 of shape [output], on the host.
Tensor nearest_positions(Context& context, const ResizeRules& rules, const ResizeAxis& axis);

// Both are of shape [output, taps], on the host.
struct ResizeTaps {
  Tensor positions;
  Tensor weights;
};
ResizeTaps interpolation_taps(Context& context, const ResizeRules& rules, const ResizeAxis& axis,
                              ElementType weight_type);

}  // namespace isonnx
