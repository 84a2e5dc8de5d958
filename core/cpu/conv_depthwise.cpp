#include <algorithm>

#include "cpu/conv.h"

namespace isonnx {
namespace {

constexpr int64_t kTileFloats = 24 * 1024;  // Of output, which the epilogue finds in cache.

bool fits_tile(const WindowAxis& axis) {
  constexpr int64_t kLongest = 1 << 28;
  return axis.dilation == 1 && axis.stride <= 2 && axis.taps <= DepthwiseTile::kMaxTaps &&
         axis.input < kLongest && axis.output < kLongest && axis.pad_begin < kLongest;
}

bool runs_in_tiles(const ConvProblem& problem) {
  const Window& window = problem.window;
  const bool is_flat = window.depth.taps == 1 && window.depth.input == 1 &&
                       window.depth.output == 1 && window.depth.pad_begin == 0;
  return !problem.transposed && is_flat && fits_tile(window.height) && fits_tile(window.width) &&
         window.width.taps % 2 == 1 && window.width.taps > 1 && problem.groups < (1 << 28);
}

DepthwiseTile::Axis tile_axis(const WindowAxis& axis, int64_t first, int64_t outputs) {
  return {.input = static_cast<int>(axis.input),
          .first_input = static_cast<int>(first * axis.stride - axis.pad_begin),
          .outputs = static_cast<int>(std::min(outputs, axis.output - first)),
          .taps = static_cast<int>(axis.taps),
          .stride = static_cast<int>(axis.stride)};
}

double pixel_cost(const ConvJob& job) {
  return multiply_add_cost(job.dot) * static_cast<double>(job.problem.groups) *
         static_cast<double>(tap_count(job.problem.window) + 10);
}

void run_tiles(const ConvJob& job) {
  const ConvProblem& problem = job.problem;
  const WindowAxis& height = problem.window.height;
  const WindowAxis& width = problem.window.width;
  const int64_t channels = problem.groups;
  const int64_t bands = divide_up(height.output, DepthwiseTile::kMaxLines / height.stride);
  const int64_t lines = divide_up(height.output, bands);
  const int64_t pixels =
      std::min(round_up(kTileFloats / (lines * channels) + 1, DepthwiseTile::kPixels),
               DepthwiseTile::kMaxPixels / width.stride);
  const int64_t strips = divide_up(width.output, pixels);

  const auto run_tile = [&](int64_t index) {
    const int64_t image = index / strips / bands;
    const int64_t y = index / strips % bands * lines;
    const int64_t x = index % strips * pixels;
    const int64_t first_pixel = (image * height.output + y) * width.output + x;
    const DepthwiseTile tile{.height = tile_axis(height, y, lines),
                             .width = tile_axis(width, x, pixels),
                             .channels = static_cast<int>(channels),
                             .image = static_cast<const float*>(problem.input) +
                                      image * height.input * width.input * channels,
                             .weights = static_cast<const float*>(problem.weights),
                             .bias = static_cast<const float*>(problem.bias),
                             .output = static_cast<float*>(problem.output) + first_pixel * channels,
                             .output_line_stride = static_cast<ptrdiff_t>(width.output * channels)};
    job.dot.depthwise_tile(tile);
    if (!job.epilogue) return;
    // Whole lines follow one another.
    const int64_t joined = strips == 1 ? tile.height.outputs : 1;
    for (int64_t line = 0; line < tile.height.outputs; line += joined) {
      job.epilogue.apply(tile.output + line * tile.output_line_stride, channels,
                         first_pixel + line * width.output, joined * tile.width.outputs, 0,
                         channels);
    }
  };
  job.threads.for_ranges(
      problem.images * bands * strips,
      pixel_cost(job) * static_cast<double>(lines * std::min(pixels, width.output)),
      [&](int64_t begin, int64_t end, int) {
        for (int64_t index = begin; index < end; ++index) run_tile(index);
      });
}

void run_pixels(const ConvJob& job, int64_t begin, int64_t end, int worker) {
  const ConvProblem& problem = job.problem;
  const auto channels = static_cast<ptrdiff_t>(problem.groups);
  const auto taps = static_cast<size_t>(tap_count(problem.window));
  auto* table = static_cast<DepthwisePixel::Tap*>(
      job.threads.scratch(worker, taps * sizeof(DepthwisePixel::Tap) + channels * sizeof(float)));
  auto* zeros = reinterpret_cast<float*>(table + taps);
  std::fill_n(zeros, channels, 0.0f);
  const auto* input = static_cast<const float*>(problem.input);
  const auto* weights = static_cast<const float*>(problem.weights);
  auto* output = static_cast<float*>(problem.output);

  const int64_t width = problem.window.width.output;
  const int64_t step = kTileFloats / 4 / channels + 1;
  while (begin < end) {
    const LineTaps lines(problem.window, problem.transposed, begin / width);
    const int64_t x = begin % width;
    const int64_t count = std::min({step, end - begin, width - x});
    for (int64_t i = 0; i < count; ++i) {
      ptrdiff_t links = 0;
      for_each_tap(problem, lines, x + i, [&](int64_t tap, int64_t source) {
        table[links++] = {source == kInPadding ? zeros : input + source * channels,
                          weights + tap * channels};
      });
      job.dot.depthwise_pixel({table, links, channels, static_cast<const float*>(problem.bias),
                               output + (begin + i) * channels});
    }
    if (job.epilogue) {
      job.epilogue.apply(output + begin * channels, channels, begin, count, 0, channels);
    }
    begin += count;
  }
}

}  // namespace

void run_depthwise_conv(const ConvJob& job) {
  if (runs_in_tiles(job.problem)) return run_tiles(job);
  job.threads.for_ranges(
      output_lines(job.problem) * job.problem.window.width.output, 2 * pixel_cost(job),
      [&](int64_t begin, int64_t end, int worker) { run_pixels(job, begin, end, worker); });
}

}  // namespace isonnx
