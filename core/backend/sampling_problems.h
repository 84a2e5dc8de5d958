#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "backend/problems.h"
#include "base/function_ref.h"
#include "isonnx/tensor.h"

// Work that reads images between their pixels.
namespace isonnx {

// Reads [images, channels, extent...] at each point of a grid.
struct GridProblem {
  enum class Outside : uint8_t { kZeros, kBorder, kReflection };

  int taps;  // Along each axis: 1 picks the nearest element, 2 is linear and 4 is cubic.
  Outside outside;
  bool align_corners;
  bool rounds_to_float32;  // At each step from a point to a position.
  int64_t images;
  int64_t channels;
  Shape extent;
  int64_t points;      // Of one image.
  const double* grid;  // [images, points, axes], with the last axis first.
  // To interpolate, both are float32 or float64, with `parts` numbers for each element.
  int64_t parts;
  const Tensor* input;
  Tensor* output;  // [images, channels, points], and zeros at the start.
};

// Interpolates one image at the displaced taps of a convolution.
struct DeformProblem {
  ElementType type;                  // float32 or float64
  std::span<const WindowAxis> axes;  // At most three.
  int64_t channels;
  int64_t group_channels;
  int64_t offset_groups;
  int64_t taps;
  int64_t pixels;       // Of the output.
  const void* input;    // [channels, extent...]
  const void* offsets;  // [offset groups, taps, axes, pixels]
  const void* mask;     // [offset groups, taps, pixels], or null
  void* samples;        // [groups, taps, channels of a group, pixels]
};

// Pools each region of interest into bins. The output is not empty.
// An image that does not exist, or a corner that is not finite, is an error.
struct RegionProblem {
  // Samples each bin at points between the pixels.
  struct Alignment {
    int64_t sampling_ratio;  // 0 for about one sample per pixel.
    bool half_pixel;
    bool takes_max;
  };

  ElementType type;  // float32 or float64
  Shape shape;       // [images, channels, height, width]
  int64_t regions;
  int64_t bins[2];  // Across, and down.
  float scale;
  std::optional<Alignment> alignment;  // Without it, a bin is the largest of its pixels.
  FunctionRef<double(int64_t region)> image_of;
  int64_t row_length;
  const void* rows;  // [regions, row_length]. Each ends in x1, y1, x2, y2.
  const void* input;
  void* output;  // [regions, channels, bins down, bins across]
};

}  // namespace isonnx
