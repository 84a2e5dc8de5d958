#include "gpu/tiles.cuh"
#include "gpu/windows.cuh"
#include "launches.h"

namespace isonnx::cuda {
namespace {

// Weight (group, k, column) is at group * group_stride + k * row_stride + column.
struct WeightStrides {
  int64_t group_stride;
  int64_t row_stride;

  static WeightStrides of(const ConvProblem& problem) {
    if (problem.is_depthwise()) return {1, problem.output_channels};
    const int64_t columns = problem.output_channels / problem.groups;
    const int64_t width = problem.type == ElementType::kFloat32 ? packed_width(columns) : columns;
    return {taps_of(problem.window) * (problem.input_channels / problem.groups) * width, width};
  }
};

// The taps of one output along one axis: `count` of them, from `first`, `step` apart.
struct TapWalk {
  int64_t first;
  int64_t step;
  int64_t input;  // What the first one reads, which may be padding.
  int64_t input_step;
  int64_t count;

  static ISONNX_DEVICE TapWalk forward(const WindowAxis& axis, int64_t output) {
    return {0, 1, output * axis.stride - axis.pad_begin, axis.dilation, axis.taps};
  }

  // Only the taps that come from an input, in ascending order.
  static __device__ __attribute__((noinline)) TapWalk transposed(const WindowAxis& axis,
                                                                 int64_t output) {
    TapWalk range{};
    for (int64_t tap = 0; tap < axis.taps; ++tap) {
      int64_t input = output + axis.pad_begin - tap * axis.dilation;
      if (input < 0) break;
      if (take_coordinate(input, axis.stride) != 0 || input >= axis.input) continue;
      if (range.count == 0) range = {tap, 0, input, 0, 0};
      if (range.count == 1)
        range = {range.first, tap - range.first, range.input, input - range.input, 1};
      ++range.count;
    }
    return range;
  }
};

// A thread runs the chains of kRun neighbouring channels of one pixel, straight from global memory.
// This serves where there is little to share: depthwise and transposed convolution, small groups,
// and the types other than float32.
template <class T, int kRun, bool kFused>
struct DirectConv {
  using Values = Run<T, kRun>;

  Window window;
  const T* input;
  const T* weights;
  WeightStrides strides;
  int64_t input_channels;
  int64_t group_inputs;
  int64_t group_outputs;
  Finish<T> finish;
  bool is_depthwise;
  bool is_transposed;

  ISONNX_DEVICE void operator()(int64_t item) const {
    const int64_t channel = take_coordinate(item, finish.output_columns / kRun) * kRun;
    int64_t group = channel;
    const int64_t column = is_depthwise ? 0 : take_coordinate(group, group_outputs);
    const T* const first_input = input + group * group_inputs;
    const T* const first_weight = weights + group * strides.group_stride + column;

    const Pixel pixel = Pixel::at(item, window);
    const TapWalk zs = taps_at(window.depth, pixel.z);
    const TapWalk ys = taps_at(window.height, pixel.y);
    const TapWalk xs = taps_at(window.width, pixel.x);
    Values sums[1] = {};
#pragma unroll 1
    for (int64_t i = 0; i < zs.count; ++i) {
#pragma unroll 1
      for (int64_t j = 0; j < ys.count; ++j) {
        const int64_t z = zs.input + i * zs.input_step;
        const int64_t y = ys.input + j * ys.input_step;
        const bool has_row = is_inside(z, window.depth) && is_inside(y, window.height);
        const int64_t row = input_index(window, pixel.image, z, y, 0);
        int64_t tap = (zs.first + i * zs.step) * window.height.taps + ys.first + j * ys.step;
        tap = tap * window.width.taps + xs.first;
        int64_t x = xs.input;
#pragma unroll 1
        for (int64_t left = xs.count; left > 0; --left, tap += xs.step, x += xs.input_step) {
          const bool has_input = has_row && is_inside(x, window.width);
          add_tap(sums[0], has_input ? first_input + (row + x) * input_channels : nullptr,
                  first_weight + tap * group_inputs * strides.row_stride);
        }
      }
    }
    finish(sums, item, channel, 1, kRun);
  }

  ISONNX_DEVICE TapWalk taps_at(const WindowAxis& axis, int64_t output) const {
    return is_transposed ? TapWalk::transposed(axis, output) : TapWalk::forward(axis, output);
  }

  static ISONNX_DEVICE bool is_inside(int64_t position, const WindowAxis& axis) {
    return static_cast<uint64_t>(position) < static_cast<uint64_t>(axis.input);
  }

  // Padding, for which `values` is null, still multiplies: a weight may be infinite.
  ISONNX_DEVICE void add_tap(Values& sums, const T* values, const T* factors) const {
    if (is_depthwise) {
      const Values a = values ? Values::load(values) : Values{};
      const Values b = Values::load(factors);
#pragma unroll
      for (int i = 0; i < kRun; ++i) sums[i] = multiply_add<kFused>(a[i], b[i], sums[i]);
      return;
    }
#pragma unroll 4
    for (int64_t channel = 0; channel < group_inputs; ++channel) {
      add_products<kFused>(sums, values ? values[channel] : T{0},
                           Values::load(factors + channel * strides.row_stride));
    }
  }
};

int64_t pixels_of(const ConvProblem& problem) {
  return problem.images * outputs_of(problem.window);
}

// How many neighbouring output channels read their inputs and weights alike.
int64_t columns_of(const ConvProblem& problem) {
  return problem.output_channels / (problem.is_depthwise() ? 1 : problem.groups);
}

template <class T>
Finish<T> finish_of(const ConvProblem& problem, void* output, const EpilogueSteps& steps) {
  return Finish<T>::of(output, problem.output_channels, columns_of(problem), problem.bias, steps);
}

template <int kRun, bool kFused, class T>
void launch_direct(Stream& stream, const ConvProblem& problem, const Finish<T>& finish) {
  launch_items(stream, pixels_of(problem) * problem.output_channels / kRun,
               DirectConv<T, kRun, kFused>{problem.window, static_cast<const T*>(problem.input),
                                           static_cast<const T*>(problem.weights),
                                           WeightStrides::of(problem), problem.input_channels,
                                           problem.input_channels / problem.groups,
                                           problem.output_channels / problem.groups, finish,
                                           problem.is_depthwise(), problem.transposed});
}

template <bool kFused>
void launch_tiled(Stream& stream, const ConvProblem& problem, const Finish<float>& finish) {
  const WeightStrides strides = WeightStrides::of(problem);
  const int64_t columns = columns_of(problem);
  const int64_t depth = taps_of(problem.window) * (problem.input_channels / problem.groups);
  const Matrices weights{problem.weights, strides.row_stride, 1, {strides.group_stride}};
  const Product<float, WindowSource, MatrixSource<float>> product{
      {problem.groups, pixels_of(problem), columns, depth, 0, columns},
      WindowSource::of(problem),
      MatrixSource<float>::right(weights, {problem.groups}, depth, strides.row_stride),
      finish};
  if constexpr (kFused) {
    launch_fastest<true, kLargeTile, kMediumTile, kSmallTile>(stream, product);
  } else {
    launch_product<kMediumTile, false>(stream, product);
  }
}

template <bool kFused>
void convolve_floats(Stream& stream, const ConvProblem& problem, const Finish<float>& finish) {
  constexpr int64_t kFewestTiledColumns = 8;
  if (!problem.transposed && problem.output_channels / problem.groups >= kFewestTiledColumns &&
      WindowSource::can_index(problem)) {
    launch_tiled<kFused>(stream, problem, finish);
  } else if (columns_of(problem) % 4 == 0 && is_aligned(problem.input, 16) &&
             is_aligned(problem.weights, 16)) {
    launch_direct<4, kFused>(stream, problem, finish);
  } else {
    launch_direct<1, kFused>(stream, problem, finish);
  }
}

}  // namespace

void conv(Stream& stream, Numerics numerics, const ConvProblem& problem) {
  with_epilogue(
      stream, problem.epilogue, pixels_of(problem), problem.output_channels, problem.output,
      [&](void* output, const EpilogueSteps& steps) {
        if (problem.type == ElementType::kFloat64) {
          launch_direct<1, false>(stream, problem, finish_of<double>(problem, output, {}));
        } else if (problem.type == ElementType::kInt32) {
          launch_direct<1, false>(stream, problem, finish_of<uint32_t>(problem, output, {}));
        } else if (numerics == Numerics::kFused) {
          convolve_floats<true>(stream, problem, finish_of<float>(problem, output, steps));
        } else {
          convolve_floats<false>(stream, problem, finish_of<float>(problem, output, steps));
        }
      });
}

}  // namespace isonnx::cuda
