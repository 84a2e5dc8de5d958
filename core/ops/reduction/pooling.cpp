#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "backend/window_taps.h"
#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/indexing/combine.h"
#include "ops/reduction/steps.h"
#include "ops/tensor_work.h"
#include "ops/window.h"

namespace isonnx {
namespace {

// A maximum is the same in any order, so large windows that overlap go one axis at a time.
void run_pool(Context& context, PoolProblem problem) {
  auto& [depth, height, width] = problem.window;
  const bool separates = problem.pooling == Pooling::kMax && height.taps > 3 &&
                         width.taps > 2 * width.stride && height.output <= height.input;
  if (!separates) return context.kernels().pool(problem);
  Tensor columns = context.scratch(
      problem.type, {problem.images, depth.output, height.output, width.input, problem.channels});
  PoolProblem down = problem;
  down.window.width = {.input = width.input, .output = width.input};
  down.output = columns.data();
  context.kernels().pool(down);
  for (WindowAxis* axis : {&depth, &height})
    *axis = {.input = axis->output, .output = axis->output};
  problem.input = columns.data();
  context.kernels().pool(problem);
}

class Pooler {
 public:
  explicit Pooler(const Node& node)
      : attributes_(node), channels_last_(node.flag("channels_last")) {}

  struct Geometry {
    ImageShape input;
    Window window;
    Shape output_shape;
  };

  Geometry measure(const Shape& shape) const {
    const ImageShape input = ImageShape::of(shape, channels_last_);
    const WindowAxes axes = attributes_.slide(input.extent, attributes_.kernel_shape(),
                                              WindowAttributes::Oversized::kKept);
    const ImageShape output{input.images, input.channels, output_extent(axes)};
    return {input, to_window(axes), output.to_shape(channels_last_)};
  }

  // Both tensors have the node's layout, and one of the kernel's types.
  void run(Context& context, Pooling pooling, const Geometry& geometry, const Tensor& x,
           Tensor& y) const {
    if (y.size() == 0) return;
    const auto pool = [&](const Tensor& source, Tensor& target) {
      run_pool(context, {pooling, x.type(), geometry.input.images, geometry.input.channels,
                         geometry.window, source.data(), target.data()});
    };
    if (channels_last_ || geometry.input.channels == 1) return pool(x, y);
    const Axes order = to_channels_last(x.rank());
    Tensor pooled = context.scratch(x.type(), permuted(y.shape(), order));
    pool(transposed(context, x, order), pooled);
    transpose_into(context.kernels(), pooled, to_channels_first(x.rank()), y);
  }

 private:
  WindowAttributes attributes_;
  bool channels_last_;
};

// The place in one channel of the first tap with the largest value, where a NaN counts as largest.
// It is -1 for a window without taps.
int64_t find_largest_tap(const Tensor& input, int64_t plane, const Window& window,
                         const TapRange (&taps)[3], bool column_major) {
  const auto& [depth, height, width] = window;
  int64_t found = -1;
  double largest = 0;
  for (int64_t i = 0; i < taps[0].count; ++i) {
    const int64_t z = taps[0].first + i * depth.dilation;
    for (int64_t j = 0; j < taps[1].count; ++j) {
      const int64_t y = taps[1].first + j * height.dilation;
      for (int64_t k = 0; k < taps[2].count; ++k) {
        const int64_t x = taps[2].first + k * width.dilation;
        const int64_t place = (z * height.input + y) * width.input + x;
        const double value = input.type() == ElementType::kFloat32
                                 ? input.data<float>()[plane + place]
                                 : real_at(input, plane + place);
        // Without a branch, which the data would make unforeseeable.
        const int64_t wins = -int64_t{(found < 0) | (!(value <= largest) & !std::isnan(largest))};
        const int64_t named = column_major ? (x * height.input + y) * depth.input + z : place;
        largest = std::bit_cast<double>((std::bit_cast<int64_t>(value) & wins) |
                                        (std::bit_cast<int64_t>(largest) & ~wins));
        found = (named & wins) | (found & ~wins);
      }
    }
  }
  return found;
}

// Both tensors are on the host, with their channels first.
void find_indices(const Tensor& x, const Window& window, bool column_major, Tensor& indices) {
  const auto& [depth, height, width] = window;
  auto* index = indices.data<int64_t>();
  Pace pace;
  for (int64_t row = 0; row * width.output < indices.size(); ++row) {
    const int64_t layer = row / height.output;
    const int64_t plane = layer / depth.output * depth.input * height.input * width.input;
    TapRange taps[3] = {taps_in_input(depth, layer % depth.output),
                        taps_in_input(height, row % height.output)};
    for (int64_t column = 0; column < width.output; ++column) {
      taps[2] = taps_in_input(width, column);
      pace(8 + 4 * taps[0].count * taps[1].count * taps[2].count);
      const int64_t place = find_largest_tap(x, plane, window, taps, column_major);
      *index++ = place < 0 ? -1 : plane + place;
    }
  }
}

Operator make_max_pool(const Node& node) {
  const bool column_major = node.flag("storage_order");
  if (node.has_output(1) && node.flag("channels_last")) {
    fail(ErrorCode::kInternal, "indices need the channels first");
  }
  return [pooler = Pooler(node), column_major](Context& context) {
    const Pooler::Geometry geometry = pooler.measure(context.input_shape(0));
    const bool is_float64 = context.input(0).type() == ElementType::kFloat64;
    const Tensor x = converted(context, context.input(0),
                               is_float64 ? ElementType::kFloat64 : ElementType::kFloat32);
    Tensor& output = context.output(0, geometry.output_shape);
    Tensor y = output.type() == x.type() ? output : context.scratch(x.type(), output.shape());
    pooler.run(context, Pooling::kMax, geometry, x, y);
    if (output.type() != y.type()) convert_into(context.kernels(), y, output);
    if (!context.has_output(1)) return;
    Tensor indices = context.host_scratch(ElementType::kInt64, y.shape());
    find_indices(context.host_input(0), geometry.window, column_major, indices);
    context.set_output(1, context.for_kernels(indices));
  };
}

// Makes the taps beyond the padding count as padding.
void pad_to_last_tap(Window& window) {
  auto& [depth, height, width] = window;
  for (WindowAxis* axis : {&depth, &height, &width}) {
    const int64_t last_tap = (axis->output - 1) * axis->stride + (axis->taps - 1) * axis->dilation;
    axis->pad_end = std::max(axis->pad_end, last_tap - axis->pad_begin - axis->input + 1);
  }
}

Operator make_average_pool(const Node& node) {
  const Pooling pooling =
      node.flag("count_include_pad") ? Pooling::kAverageWithPadding : Pooling::kAverage;
  // ONNX Runtime's older kernel divides an oversized window by its whole size.
  const bool counts_overhang = node.version < 19 && !node.flag("ceil_mode");
  return [pooler = Pooler(node), pooling, counts_overhang](Context& context) {
    Pooler::Geometry geometry = pooler.measure(context.input_shape(0));
    if (counts_overhang) pad_to_last_tap(geometry.window);
    pooler.run(context, pooling, geometry, context.input(0),
               context.output(0, geometry.output_shape));
  };
}

// The sum over a window is its average with all taps counted, times their number.
Operator make_lp_pool(const Node& node) {
  const double p = norm_degree_of(node);
  double taps = 1;
  for (const int64_t size : node.attribute<std::vector<int64_t>>("kernel_shape")) {
    taps *= static_cast<double>(size);
  }
  const ElementType type = node.input_type(0);
  const Program power = make_program<1>(type, [&](auto x) { return raised_magnitude(x, p); });
  const Program norm = make_program<1>(type, [&](auto mean) { return root(mean * taps, p); });
  return [pooler = Pooler(node), power, norm](Context& context) {
    const Tensor& x = context.input(0);
    Pooler::Geometry geometry = pooler.measure(x.shape());
    pad_to_last_tap(geometry.window);
    Tensor& y = context.output(0, geometry.output_shape);
    pooler.run(context, Pooling::kAverageWithPadding, geometry, evaluated(context, power, {&x}), y);
    run_program(context.kernels(), norm, {&y}, y);
  };
}

// The indices count within the shape that the attributes imply, as in ONNX's own test. A given
// output shape only adds or removes room at the end of each axis.
Operator make_max_unpool(const Node& node) {
  return [attributes = WindowAttributes(node)](Context& context) {
    const Tensor& x = context.input(0);
    expect_shape(context.input_shape(1), x.shape(), "the indices");
    ImageShape image = ImageShape::of(x.shape(), false);
    image.extent = output_extent(attributes.spread(image.extent, attributes.kernel_shape()));
    const Shape implied = image.to_shape(false);
    const Shape shape = context.has_input(2) ? integer_list(context.host_input(2)) : implied;
    expect_rank(shape, x.rank(), "the output shape");
    Tensor& y = context.output(0, shape);
    fill(context.kernels(), y, 0);
    const int64_t count = element_count(implied);
    const Strides strides = dense_strides(shape);
    Tensor places = context.scratch(ElementType::kInt64, {x.size()});
    const auto* indices = context.input(1).data<int64_t>();
    const bool is_implied = shape == implied;
    for (const int64_t i : Paced(x.size(), 4)) {
      const int64_t index = indices[i];
      bool fits = index >= 0 && index < count;
      int64_t rest = index;
      for (size_t axis = shape.size(); fits && !is_implied && axis-- > 0; rest /= implied[axis]) {
        fits = rest % implied[axis] < shape[axis];
      }
      if (!fits) {
        fail(ErrorCode::kIndexOutOfRange, "index ", indices[i], " of ", implied,
             " is outside the output ", shape);
      }
      places.data<int64_t>()[i] = is_implied ? index : offset_at(index, implied, strides);
    }
    combine_into(context, Combination::kReplace, y, {1, y.size(), 1}, places, x);
  };
}

MaybeSizes pooled_shapes(Inference& at) {
  const WindowAttributes window(at.node);
  const Sizes shape =
      window.output_sizes(at, sizes_of(window.kernel_shape()), std::nullopt,
                          [&](const Shape& extent, const Shape& kernel) {
                            return window.slide(extent, kernel, WindowAttributes::Oversized::kKept);
                          });
  at.set_shape(1, shape);
  return shape;
}

// MaxPool's indices count with the channels first.
std::optional<Axes> without_indices(const Node& node, size_t /*rank*/, Analysis& /*analysis*/) {
  return node.has_output(1) ? std::nullopt : std::optional(Axes());
}

MaybeSizes unpooled_shape(Inference& at) {
  if (at.node.has_input(2)) return at.items(2);
  const WindowAttributes window(at.node);
  return window.output_sizes(
      at, sizes_of(window.kernel_shape()), std::nullopt,
      [&](const Shape& extent, const Shape& kernel) { return window.spread(extent, kernel); });
}

constexpr OperatorDef kOperators[] = {
    {.name = "AveragePool",
     .shape = pooled_shapes,
     .axes = {AxisMap::Kind::kWindow},
     .traits = kPortable | kWidensHalves,
     .make = make_average_pool},
    {.name = "LpPool",
     .shape = pooled_shapes,
     .axes = {AxisMap::Kind::kWindow},
     .traits = kPortable | kWidensHalves,
     .make = make_lp_pool},
    {.name = "MaxPool",
     .shape = pooled_shapes,
     .axes = {.kind = AxisMap::Kind::kWindow, .find = without_indices},
     .traits = kPortable | kWidensHalves | kSparesOutputs,
     .make = make_max_pool},
    {.name = "MaxUnpool",
     .shape = unpooled_shape,
     .traits = kNoArithmetic,
     .make = make_max_unpool},
};

}  // namespace

OperatorTable pooling_operators() { return kOperators; }

}  // namespace isonnx
