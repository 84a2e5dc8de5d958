// The operands of a tiled product. A source is seen as lines (rows of the left operand, columns of
// the right one) that run along the depth. It tells where a line starts and what a step along the
// depth adds to that, and loads one element or a run of four from the two.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "backend/problems.h"
#include "gpu/indexing.cuh"

namespace isonnx::cuda {

// Which four elements are neighbours in memory, and aligned.
enum class Runs : int32_t { kNone, kAlongDepth, kAcrossLines };

template <class T>
struct MatrixSource {
  using Line = int64_t;
  using Step = int64_t;
  static constexpr bool kHasRuns = sizeof(T) <= sizeof(float);

  const T* data;
  int64_t line_stride;
  int64_t depth_stride;
  Walk batches;
  Runs runs;

  static MatrixSource left(const Matrices& a, const Shape& batch, int64_t depth) {
    return of(a, a.row_stride, a.column_stride, batch, depth, false);
  }
  // `readable_columns` includes any padding.
  static MatrixSource right(const Matrices& b, const Shape& batch, int64_t depth,
                            int64_t readable_columns) {
    return of(b, b.column_stride, b.row_stride, batch, depth, readable_columns % 4 == 0);
  }

  ISONNX_DEVICE Line line(uint32_t batch, int64_t index) const {
    return batches.offset_at(batch) + index * line_stride;
  }
  ISONNX_DEVICE Step step(int k) const { return k * depth_stride; }
  template <int kRun>
  ISONNX_DEVICE Run<T, kRun> load(Line line, Step step) const {
    return Run<T, kRun>::load(data + line + step);
  }

 private:
  static MatrixSource of(const Matrices& matrices, int64_t line_stride, int64_t depth_stride,
                         const Shape& batch, int64_t depth, bool may_run_across) {
    MatrixSource source{static_cast<const T*>(matrices.data), line_stride, depth_stride,
                        Walk::of(batch, matrices.batch_strides), Runs::kNone};
    if (!kHasRuns || !is_aligned(source.data, alignof(Run<T, 4>)) ||
        !are_multiples(source.batches.strides.items, 4)) {
      return source;
    }
    if (depth_stride == 1 && depth % 4 == 0 && line_stride % 4 == 0) {
      source.runs = Runs::kAlongDepth;
    } else if (may_run_across && line_stride == 1 && depth_stride % 4 == 0) {
      source.runs = Runs::kAcrossLines;
    }
    return source;
  }
};

// The windows of a convolution as the rows of a matrix that is never built. A batch is a group.
// Offsets wrap, and are right wherever the coordinates are inside the image.
struct WindowSource {
  struct alignas(16) Line {
    uint32_t offset;
    uint32_t coordinates[3];
  };
  using Step = Line;
  static constexpr bool kHasRuns = true;

  struct Axis {
    Divisor outputs;
    Divisor taps;
    uint32_t size;
    uint32_t stride;
    uint32_t dilation;
    uint32_t padding;
    uint32_t memory_stride;
  };

  const float* data;
  Axis axes[3];
  Divisor group_channels;
  uint32_t image_stride;
  Runs runs;

  // Whether all indices fit 31 bits.
  static bool can_index(const ConvProblem& problem) {
    double inputs = static_cast<double>(problem.images * problem.input_channels);
    double pixels = static_cast<double>(problem.images);
    double depth = static_cast<double>(problem.input_channels);
    double reach = 0;
    for (const WindowAxis& axis : axes_of(problem.window)) {
      inputs *= static_cast<double>(axis.input);
      pixels *= static_cast<double>(axis.output);
      depth *= static_cast<double>(axis.taps);
      reach =
          std::max(reach, static_cast<double>(axis.output) * static_cast<double>(axis.stride) +
                              static_cast<double>(axis.taps) * static_cast<double>(axis.dilation) +
                              std::abs(static_cast<double>(axis.pad_begin)) +
                              static_cast<double>(axis.input));
    }
    return std::max({inputs, pixels, 2 * depth, reach}) < 0x1p31;
  }

  static WindowSource of(const ConvProblem& problem) {
    const int64_t channels = problem.input_channels / problem.groups;
    WindowSource source{static_cast<const float*>(problem.input), {}, Divisor::of(channels)};
    auto stride = static_cast<uint32_t>(problem.input_channels);
    for (int index = 2; index >= 0; --index) {
      const WindowAxis axis = axes_of(problem.window)[index];
      source.axes[index] = {Divisor::of(axis.output),
                            Divisor::of(axis.taps),
                            static_cast<uint32_t>(axis.input),
                            static_cast<uint32_t>(axis.stride),
                            static_cast<uint32_t>(axis.dilation),
                            static_cast<uint32_t>(axis.pad_begin),
                            stride};
      stride *= static_cast<uint32_t>(axis.input);
    }
    source.image_stride = stride;
    source.runs =
        channels % 4 == 0 && is_aligned(source.data, 16) ? Runs::kAlongDepth : Runs::kNone;
    return source;
  }

  ISONNX_DEVICE Line line(uint32_t group, int64_t pixel) const {
    auto rest = static_cast<uint32_t>(pixel);
    Line line{group * group_channels.value};
#pragma unroll
    for (int index = 2; index >= 0; --index) {
      const Axis& axis = axes[index];
      line.coordinates[index] = axis.outputs.take(rest) * axis.stride - axis.padding;
      line.offset += line.coordinates[index] * axis.memory_stride;
    }
    line.offset += rest * image_stride;
    return line;
  }

  ISONNX_DEVICE Step step(int k) const {
    auto rest = static_cast<uint32_t>(k);
    Step step{group_channels.take(rest)};
#pragma unroll
    for (int index = 2; index >= 0; --index) {
      const Axis& axis = axes[index];
      step.coordinates[index] = (index > 0 ? axis.taps.take(rest) : rest) * axis.dilation;
      step.offset += step.coordinates[index] * axis.memory_stride;
    }
    return step;
  }

  template <int kRun>
  ISONNX_DEVICE Run<float, kRun> load(Line line, Step step) const {
    bool is_inside = true;
#pragma unroll
    for (int index = 0; index < 3; ++index) {
      is_inside &= line.coordinates[index] + step.coordinates[index] < axes[index].size;
    }
    if (!is_inside) return {};
    return Run<float, kRun>::load(data + (line.offset + step.offset));
  }

 private:
  static std::array<WindowAxis, 3> axes_of(const Window& window) {
    return {window.depth, window.height, window.width};
  }
};

}  // namespace isonnx::cuda
