#pragma once

#include <cstdint>

#include "backend/problems.h"
#include "base/threads.h"
#include "cpu/blocked_product.h"

// The ways of running a convolution whose output is not empty.
namespace isonnx {

struct ConvJob {
  const ConvProblem& problem;
  const LaneKernels& lanes;
  const DotKernels& dot;
  const EpilogueRunner& epilogue;
  Threads& threads;
};

// Does nothing, and returns false, unless the groups have few channels.
bool try_planar_conv(const ConvJob& job);
void run_transposed_conv(const ConvJob& job);
void run_depthwise_conv(const ConvJob& job);
// For float64 and int32.
void run_plain_conv(const ConvProblem& problem, Threads& threads);

inline int64_t tap_count(const Window& window) {
  return window.depth.taps * window.height.taps * window.width.taps;
}

// A line is a run of pixels along the width. These count those of all images.
inline int64_t output_lines(const ConvProblem& problem) {
  return problem.images * problem.window.depth.output * problem.window.height.output;
}

inline constexpr int64_t kInPadding = -1;
inline constexpr int64_t kNotInChain = -2;

// The input position that a tap joins to an output position, or one of the two constants.
inline int64_t input_of_tap(const WindowAxis& axis, bool transposed, int64_t output, int64_t tap) {
  if (!transposed) {
    const int64_t input = output * axis.stride + tap * axis.dilation - axis.pad_begin;
    return input >= 0 && input < axis.input ? input : kInPadding;
  }
  const int64_t distance = output + axis.pad_begin - tap * axis.dilation;
  const bool joins = distance >= 0 && distance % axis.stride == 0;
  return joins && distance / axis.stride < axis.input ? distance / axis.stride : kNotInChain;
}

// The same for lines, with the taps of depth and height numbered together.
class LineTaps {
 public:
  LineTaps(const Window& window, bool transposed, int64_t output_line)
      : window_(window),
        transposed_(transposed),
        image_(output_line / window.height.output / window.depth.output),
        z_(output_line / window.height.output % window.depth.output),
        y_(output_line % window.height.output) {}

  int64_t count() const { return window_.depth.taps * window_.height.taps; }

  int64_t input_line(int64_t tap) const {
    const int64_t z_tap = window_.depth.taps == 1 ? 0 : tap / window_.height.taps;
    const int64_t z = input_of_tap(window_.depth, transposed_, z_, z_tap);
    const int64_t y =
        input_of_tap(window_.height, transposed_, y_, tap - z_tap * window_.height.taps);
    if (z < 0 || y < 0) return z < 0 ? z : y;
    return (image_ * window_.depth.input + z) * window_.height.input + y;
  }

 private:
  const Window& window_;
  bool transposed_;
  int64_t image_;
  int64_t z_;
  int64_t y_;
};

// Calls visit(tap, input pixel or kInPadding) for the links of one output pixel's chains, in order.
template <typename Visit>
void for_each_tap(const ConvProblem& problem, const LineTaps& lines, int64_t x, Visit visit) {
  const WindowAxis& width = problem.window.width;
  for (int64_t line_tap = 0; line_tap < lines.count(); ++line_tap) {
    const int64_t line = lines.input_line(line_tap);
    if (line == kNotInChain) continue;
    for (int64_t tap = 0; tap < width.taps; ++tap) {
      const int64_t input = input_of_tap(width, problem.transposed, x, tap);
      if (input == kNotInChain) continue;
      visit(line_tap * width.taps + tap,
            line < 0 || input < 0 ? kInPadding : line * width.input + input);
    }
  }
}

}  // namespace isonnx
