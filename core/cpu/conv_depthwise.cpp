#include <algorithm>

#include "cpu/conv.h"

namespace isonnx {
namespace {

constexpr int64_t kNearFloats = 6 * 1024;  // Of output, which the epilogue finds in cache.
constexpr int64_t kPixels = DepthwiseLine::kPixels;
constexpr int64_t kMaxPixels = 32 * kPixels;
constexpr int64_t kMostTaps = 1024;

double pixel_cost(const ConvJob& job) {
  return multiply_add_cost(job.dot) * static_cast<double>(job.problem.groups) *
         static_cast<double>(tap_count(job.problem.window) + 6);
}

// Cuts lines into parts for DepthwiseLine, and finds their inputs. With a dilation, the outputs
// that share inputs lie that far apart, and each such phase goes by itself.
class LineRunner {
 public:
  explicit LineRunner(const ConvJob& job) : job_(job), width_(job.problem.window.width) {
    const bool is_dense = width_.stride == 1 || (width_.stride == 2 && width_.dilation == 1);
    for (const int taps : {3, 5, 7}) {
      if (is_dense && width_.taps % taps == 0 && (taps < 7 || width_.stride == 1)) run_taps_ = taps;
    }
    phases_ = run_taps_ > 1 ? width_.dilation : 1;
    const int64_t near = kNearFloats / job.problem.groups / kPixels * kPixels;
    const int64_t pixels =
        job.epilogue.has_program() ? std::clamp(near, kPixels, kMaxPixels) : kMaxPixels;
    part_length_ = checked_multiply(pixels, std::min(phases_, width_.output));
  }

  void run() const {
    const ConvProblem& problem = job_.problem;
    const int64_t parts = divide_up(width_.output, part_length_);
    const int64_t runs = tap_count(problem.window) / run_taps_;
    const size_t bytes = runs * (sizeof(DepthwiseLine::Run) + kRunInputs * sizeof(float*)) +
                         problem.groups * sizeof(float);
    const double cost =
        pixel_cost(job_) * static_cast<double>(width_.output) / static_cast<double>(parts);
    job_.threads.for_ranges(
        output_lines(problem) * parts, cost, [&](int64_t begin, int64_t end, int worker) {
          auto* table = static_cast<DepthwiseLine::Run*>(job_.threads.scratch(worker, bytes));
          auto* inputs = reinterpret_cast<const float**>(table + runs);
          auto* zeros = reinterpret_cast<float*>(inputs + runs * kRunInputs);
          std::fill_n(zeros, problem.groups, 0.0f);
          for (int64_t part = begin; part < end; ++part) {
            run_part(part / parts, part % parts * part_length_, {table, inputs, zeros});
          }
        });
  }

 private:
  static constexpr int64_t kRunInputs = 2 * kMaxPixels + 8;

  struct Tables {
    DepthwiseLine::Run* runs;
    const float** inputs;
    const float* zeros;
  };

  // `count` pixels of an input line, `step` apart from `x` on. The line is null in the padding.
  void locate(const float* line, int64_t x, int64_t step, int64_t count, const float* zeros,
              const float** inputs) const {
    const auto before = [&](int64_t bound) {
      const int64_t distance = std::max<int64_t>(bound - x, 0);
      return std::min(step == 1 ? distance : divide_up(distance, step), count);
    };
    const auto begin = static_cast<ptrdiff_t>(before(0));
    const auto end = static_cast<ptrdiff_t>(line == nullptr ? begin : before(width_.input));
    std::fill(inputs, inputs + begin, zeros);
    std::fill(inputs + end, inputs + count, zeros);
    auto offset = static_cast<size_t>((x + begin * step) * job_.problem.groups);
    const auto stride = static_cast<size_t>(step * job_.problem.groups);
    for (ptrdiff_t i = begin; i < end; ++i, offset += stride) inputs[i] = line + offset;
  }

  void run_part(int64_t output_line, int64_t first, Tables tables) const {
    const ConvProblem& problem = job_.problem;
    const auto channels = static_cast<ptrdiff_t>(problem.groups);
    const int64_t length = std::min(part_length_, width_.output - first);
    const int64_t first_pixel = output_line * width_.output + first;
    float* output = static_cast<float*>(problem.output) + first_pixel * channels;
    const LineTaps lines(problem.window, false, output_line);
    // Runs of one tap have an input for each pixel, whatever the stride.
    const int stride = run_taps_ > 1 ? static_cast<int>(width_.stride) : 1;
    const int64_t step = run_taps_ > 1 ? width_.dilation : width_.stride;
    for (int64_t phase = 0; phase < std::min(phases_, length); ++phase) {
      const int64_t pixels = divide_up(length - phase, phases_);
      const int64_t count = (round_up(pixels, kPixels) - 1) * stride + run_taps_;
      int runs = 0;
      for (int64_t line_tap = 0; line_tap < lines.count(); ++line_tap) {
        const int64_t line = lines.input_line(line_tap);
        if (line == kInPadding && problem.weights_are_finite) continue;
        const float* source = line == kInPadding ? nullptr
                                                 : static_cast<const float*>(problem.input) +
                                                       line * width_.input * channels;
        for (int64_t tap = 0; tap < width_.taps; tap += run_taps_, ++runs) {
          const float** inputs = tables.inputs + runs * count;
          const int64_t x =
              (first + phase) * width_.stride + tap * width_.dilation - width_.pad_begin;
          locate(source, x, step, count, tables.zeros, inputs);
          tables.runs[runs] = {inputs, static_cast<const float*>(problem.weights) +
                                           (line_tap * width_.taps + tap) * channels};
        }
      }
      job_.dot.depthwise_line({tables.runs, runs, run_taps_, stride, static_cast<int>(pixels),
                               channels, static_cast<const float*>(problem.bias),
                               job_.epilogue.bounds(), output + phase * channels,
                               static_cast<ptrdiff_t>(pixels > 1 ? phases_ * channels : 0)});
    }
    job_.epilogue.apply_unless_bounds(output, channels, first_pixel, length, 0, channels);
  }

  const ConvJob& job_;
  const WindowAxis& width_;
  int run_taps_ = 1;
  int64_t phases_;
  int64_t part_length_;
};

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
  const int64_t step = kNearFloats / channels + 1;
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
  const ConvProblem& problem = job.problem;
  if (!problem.transposed && problem.groups >= job.dot.lanes &&
      tap_count(problem.window) <= kMostTaps) {
    return LineRunner(job).run();
  }
  job.threads.for_ranges(
      output_lines(job.problem) * job.problem.window.width.output, 2 * pixel_cost(job),
      [&](int64_t begin, int64_t end, int worker) { run_pixels(job, begin, end, worker); });
}

}  // namespace isonnx
