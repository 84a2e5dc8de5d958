#include "cpu/conv.h"

#include <algorithm>

#include "cpu/cpu_kernels.h"

namespace isonnx {
namespace {

bool maps_one_to_one(const WindowAxis& axis) {
  return axis.taps == 1 && axis.stride == 1 && axis.pad_begin == 0 && axis.input == axis.output;
}

// A product whose rows are the output pixels. A row's segments are read where they lie in the
// input: one for each tap, or with few channels, one for each run of taps along the width.
class ConvProduct final : public BlockedProduct {
 public:
  ConvProduct(const DotKernels& dot, const ConvProblem& problem)
      : BlockedProduct(dot), problem_(problem), window_(problem.window) {
    const int64_t pixels = output_lines(problem) * window_.width.output;
    if (maps_one_to_one(window_.depth) && maps_one_to_one(window_.height) &&
        maps_one_to_one(window_.width)) {
      window_ = {.width = {.input = pixels, .output = pixels}};
    }
    const bool joins_taps =
        problem.groups == 1 && window_.width.dilation == 1 && problem.input_channels < 32;
    const int64_t joined = joins_taps ? window_.width.taps : 1;
    segments_in_line_ = window_.width.taps / joined;
    layout_ = {.batches = problem.groups,
               .rows = pixels,
               .columns = problem.output_channels / problem.groups,
               .segments = tap_count(window_) / joined,
               .segment_length = problem.input_channels / problem.groups * joined,
               .weights_are_finite = problem.weights_are_finite,
               .copies_rows = joined > 1,
               .side_by_side = true,
               .bias = static_cast<const float*>(problem.bias),
               .output = static_cast<float*>(problem.output)};
  }

 private:
  static constexpr float kZeros[kMaxBlockDepth] = {};

  // Segments that start `step` apart in one input line, the first at `start`. One that is partly
  // in the padding is put together in `spare`.
  void locate_in_line(const float* line, int64_t start, int64_t step, int count, int length,
                      const float** table, float*& spare) const {
    const int64_t size = window_.width.input * problem_.input_channels;
    const auto locate_at_border = [&](int index) {
      const int64_t first = start + index * step;
      const int64_t begin = std::max<int64_t>(first, 0);
      const int64_t end = std::min(first + length, size);
      table[index] = begin < end ? spare : kZeros;
      if (begin >= end) return;
      std::fill_n(spare, length, 0.0f);
      std::copy(line + begin, line + end, spare + (begin - first));
      spare += length;
    };
    int index = 0;
    for (; index < count && start + index * step < 0; ++index) locate_at_border(index);
    while (count > index && start + (count - 1) * step + length > size) locate_at_border(--count);
    for (auto first = static_cast<size_t>(start + index * step); index < count; ++index) {
      table[index] = line + first;
      first += static_cast<size_t>(step);
    }
  }

  void locate_rows(const Block& block, const float** table, float* spare) const override {
    const WindowAxis& width = window_.width;
    const int64_t channels = problem_.input_channels;
    const int64_t first_channel = block.batch * layout_.segment_length + block.offset;
    int64_t output_line = block.first_row / width.output;
    int64_t x = block.first_row % width.output;
    for (int row = 0; row < block.rows; ++output_line, x = 0) {
      const auto count = static_cast<int>(std::min<int64_t>(block.rows - row, width.output - x));
      const LineTaps lines(window_, false, output_line);
      int64_t line_tap = block.first_segment / segments_in_line_;
      int64_t tap = block.first_segment % segments_in_line_;
      for (ptrdiff_t segment = 0; segment < block.segments; ++segment) {
        const float** entries = table + segment * block.rows + row;
        const int64_t line = lines.input_line(line_tap);
        if (line == kInPadding) {
          std::fill_n(entries, count, kZeros);
        } else {
          const int64_t first_x = x * width.stride + tap * width.dilation - width.pad_begin;
          locate_in_line(static_cast<const float*>(problem_.input) + line * width.input * channels,
                         first_x * channels + first_channel, width.stride * channels, count,
                         block.length, entries, spare);
        }
        if (++tap == segments_in_line_) {
          tap = 0;
          ++line_tap;
        }
      }
      row += count;
    }
  }

  void locate_weights(const Block& block, float* /*spare*/, Product& product) const override {
    const auto* weights = static_cast<const float*>(problem_.weights);
    locate_packed(weights + block.batch * packed_size(), block, product);
  }

  const ConvProblem& problem_;
  Window window_;
  int64_t segments_in_line_;
};

}  // namespace

void CpuKernels::conv(const ConvProblem& problem) {
  if (output_lines(problem) * problem.window.width.output * problem.output_channels == 0) return;
  if (problem.type != ElementType::kFloat32) return run_plain_conv(problem, threads_);
  const EpilogueRunner epilogue(lanes_, problem.epilogue);
  const ConvJob job{problem, lanes_, dot_, epilogue, threads_};
  if (try_planar_conv(job)) return;
  if (problem.is_depthwise()) return run_depthwise_conv(job);
  if (problem.transposed) return run_transposed_conv(job);
  ConvProduct(dot_, problem).run(threads_, epilogue);
}

}  // namespace isonnx
