// Outputs that lie a stride apart along a line take the same taps, from neighbouring inputs. Such a
// phase is one matrix product for each tap, which carries on the chains that the tap belongs to.
#include <algorithm>

#include "cpu/conv.h"

namespace isonnx {
namespace {

constexpr int64_t kPhaseRows = 96;

class Phase {
 public:
  // The `rows` outputs that start at `x` in one line, for one group's channels.
  Phase(const ConvJob& job, int64_t line, int64_t x, int64_t rows, int64_t group)
      : problem_(job.problem),
        dot_(job.dot),
        width_(problem_.window.width),
        x_(x),
        rows_(rows),
        group_(group),
        inputs_(problem_.input_channels / problem_.groups) {
    const int64_t outputs = problem_.output_channels / problem_.groups;
    const int64_t panel_width = packed_panel_width(dot_, outputs);
    const int64_t depth = tap_count(problem_.window) * inputs_;
    const auto* bias = static_cast<const float*>(problem_.bias);
    whole_ = {.rows = static_cast<int>(rows),
              .columns = static_cast<int>(outputs),
              .a = table_,
              .b = static_cast<const float*>(problem_.weights) +
                   group * depth * round_up(outputs, panel_width),
              .b_row_stride = static_cast<ptrdiff_t>(panel_width),
              .b_panel_stride = static_cast<ptrdiff_t>(panel_width * depth),
              .c = static_cast<float*>(problem_.output) +
                   (line * width_.output + x) * problem_.output_channels + group * outputs,
              .c_row_stride =
                  static_cast<ptrdiff_t>(rows > 1 ? width_.stride * problem_.output_channels : 0),
              .bias = bias == nullptr ? nullptr : bias + group * outputs,
              .skips_zeros = problem_.weights_are_finite};
  }

  void run(const LineTaps& lines) {
    // Each tap waits for the next, so that the last can finish the chains too.
    Tap waiting{};
    for (int64_t line_tap = 0; line_tap < lines.count(); ++line_tap) {
      const int64_t line = lines.input_line(line_tap);
      for (int64_t tap = 0; line != kNotInChain && tap < width_.taps; ++tap) {
        const int64_t distance = x_ + width_.pad_begin - tap * width_.dilation;
        if (distance % width_.stride != 0) continue;
        const int64_t first = distance / width_.stride;
        const Tap next{line_tap * width_.taps + tap, line * width_.input + first,
                       std::max<int64_t>(-first, 0), std::min(rows_, width_.input - first)};
        if (next.begin >= next.end) continue;
        if (waiting.begin < waiting.end) add(waiting, false);
        waiting = next;
      }
    }
    const bool reaches_all = waiting.end - waiting.begin == rows_;
    if (waiting.begin < waiting.end) add(waiting, reaches_all);
    if (!reaches_all) multiply(whole_, true);
  }

 private:
  struct Tap {
    int64_t index;
    int64_t first_pixel;  // The input for row 0, if there were one.
    int64_t begin;        // The rows that have an input.
    int64_t end;
  };

  void multiply(Product product, bool finishes) {
    product.resumes = has_begun_;
    product.finishes = finishes;
    dot_.multiply(product);
    has_begun_ = true;
  }

  void add(const Tap& tap, bool finishes) {
    if (!has_begun_ && tap.end - tap.begin < rows_) multiply(whole_, false);
    for (int64_t row = tap.begin; row < tap.end; ++row) {
      table_[row - tap.begin] = static_cast<const float*>(problem_.input) +
                                (tap.first_pixel + row) * problem_.input_channels +
                                group_ * inputs_;
    }
    Product product = whole_;
    product.rows = static_cast<int>(tap.end - tap.begin);
    product.segments = 1;
    product.segment_length = static_cast<int>(inputs_);
    product.b += tap.index * inputs_ * product.b_row_stride;
    product.c += tap.begin * product.c_row_stride;
    multiply(product, finishes);
  }

  const ConvProblem& problem_;
  const DotKernels& dot_;
  const WindowAxis& width_;
  int64_t x_;
  int64_t rows_;
  int64_t group_;
  int64_t inputs_;
  Product whole_;  // All rows, and no links.
  bool has_begun_ = false;
  const float* table_[kPhaseRows];
};

}  // namespace

void run_transposed_conv(const ConvJob& job) {
  const ConvProblem& problem = job.problem;
  const WindowAxis& width = problem.window.width;
  const int64_t channels = problem.output_channels;
  const int64_t phases = std::min(width.stride, width.output);
  const int64_t parts = divide_up(width.output, kPhaseRows * phases);
  const int64_t part_length = round_up(divide_up(width.output, parts), phases);

  const auto run_part = [&](int64_t line, int64_t x) {
    const int64_t length = std::min(part_length, width.output - x);
    const LineTaps lines(problem.window, true, line);
    for (int64_t group = 0; group < problem.groups; ++group) {
      for (int64_t phase = 0; phase < std::min(phases, length); ++phase) {
        Phase(job, line, x + phase, divide_up(length - phase, phases), group).run(lines);
      }
    }
    if (!job.epilogue || length <= 0) return;
    const int64_t pixel = line * width.output + x;
    job.epilogue.apply(static_cast<float*>(problem.output) + pixel * channels, channels, pixel,
                       length, 0, channels);
  };
  const double links = static_cast<double>(tap_count(problem.window) * problem.input_channels) /
                       static_cast<double>(problem.groups * phases);
  job.threads.for_ranges(
      output_lines(problem) * parts,
      multiply_add_cost(job.dot) * static_cast<double>(part_length * (channels + 4)) * (links + 8),
      [&](int64_t begin, int64_t end, int) {
        for (int64_t task = begin; task < end; ++task) {
          run_part(task / parts, task % parts * part_length);
        }
      });
}

}  // namespace isonnx
