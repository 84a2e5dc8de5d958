#pragma once

#include <cstdint>

#include "backend/problems.h"
#include "gpu/indexing.cuh"

namespace isonnx::cuda {

inline int64_t outputs_of(const Window& window) {
  return window.depth.output * window.height.output * window.width.output;
}
inline int64_t taps_of(const Window& window) {
  return window.depth.taps * window.height.taps * window.width.taps;
}

// An output pixel's place.
struct Pixel {
  int64_t image;
  int64_t z;
  int64_t y;
  int64_t x;

  static ISONNX_DEVICE Pixel at(int64_t index, const Window& window) {
    Pixel pixel{};
    pixel.x = take_coordinate(index, window.width.output);
    pixel.y = take_coordinate(index, window.height.output);
    if (window.depth.output > 1) pixel.z = take_coordinate(index, window.depth.output);
    pixel.image = index;
    return pixel;
  }
};

// The position of an input pixel among those of all images.
ISONNX_DEVICE int64_t input_index(const Window& window, int64_t image, int64_t z, int64_t y,
                                  int64_t x) {
  return ((image * window.depth.input + z) * window.height.input + y) * window.width.input + x;
}

}  // namespace isonnx::cuda
