#include <algorithm>

#include "cpu/conv.h"

namespace isonnx {
namespace {

// A chain that multiplies and then adds never gives -0, so it needs no + 0.
template <typename Number>
void convolve_pixel(const ConvProblem& problem, int64_t pixel) {
  const int64_t inputs = problem.input_channels / problem.groups;
  const int64_t outputs = problem.output_channels / problem.groups;
  const int64_t tap_stride = problem.is_depthwise() ? problem.groups : inputs * outputs;
  const int64_t group_stride = problem.is_depthwise() ? 1 : tap_count(problem.window) * tap_stride;
  const auto* input = static_cast<const Number*>(problem.input);
  Number* sums = static_cast<Number*>(problem.output) + pixel * problem.output_channels;
  std::fill_n(sums, problem.output_channels, Number{0});

  const int64_t width = problem.window.width.output;
  const LineTaps lines(problem.window, problem.transposed, pixel / width);
  for_each_tap(problem, lines, pixel % width, [&](int64_t tap, int64_t source) {
    for (int64_t group = 0; group < problem.groups; ++group) {
      const Number* weights =
          static_cast<const Number*>(problem.weights) + group * group_stride + tap * tap_stride;
      const int64_t first = source * problem.input_channels + group * inputs;
      Number* group_sums = sums + group * outputs;
      for (int64_t k = 0; k < inputs; ++k, weights += outputs) {
        const Number x = source == kInPadding ? Number{0} : input[first + k];
        for (int64_t channel = 0; channel < outputs; ++channel) {
          group_sums[channel] += x * weights[channel];
        }
      }
    }
  });
  const auto* bias = static_cast<const Number*>(problem.bias);
  for (int64_t channel = 0; bias != nullptr && channel < problem.output_channels; ++channel) {
    sums[channel] += bias[channel];
  }
}

}  // namespace

void run_plain_conv(const ConvProblem& problem, Threads& threads) {
  auto* convolve =
      problem.type == ElementType::kFloat64 ? convolve_pixel<double> : convolve_pixel<uint32_t>;
  const int64_t links = tap_count(problem.window) * (problem.input_channels / problem.groups);
  threads.for_ranges(output_lines(problem) * problem.window.width.output,
                     0.4 * static_cast<double>(problem.output_channels * (links + 1)),
                     [&](int64_t begin, int64_t end, int) {
                       for (int64_t pixel = begin; pixel < end; ++pixel) convolve(problem, pixel);
                     });
}

}  // namespace isonnx
