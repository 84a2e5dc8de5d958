// Samples the input at each displaced tap, and multiplies the weights with the samples.
#include <cmath>
#include <utility>

#include "ops/arguments.h"
#include "ops/elementwise/expression.h"
#include "ops/products/conv_plan.h"
#include "ops/registry.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

constexpr size_t kMaxAxes = 3;

// The inputs around a point, in row-major order, without those in the padding.
template <typename Real>
class Corners {
 public:
  // `offsets` has one for each axis, `stride` apart.
  Corners(const WindowAxes& axes, int64_t pixel, int64_t tap, const Real* offsets, int64_t stride) {
    Real points[kMaxAxes];
    for (size_t i = axes.size(); i-- > 0; pixel /= axes[i].output, tap /= axes[i].taps) {
      const WindowAxis& axis = axes[i];
      const int64_t regular =
          pixel % axis.output * axis.stride + tap % axis.taps * axis.dilation - axis.pad_begin;
      points[i] = static_cast<Real>(regular) + offsets[static_cast<int64_t>(i) * stride];
    }
    corners_.push_back({0, 1});
    for (size_t i = 0; i < axes.size(); ++i) split(points[i], axes[i].input);
  }

  Real sample(const Real* channel) const {
    Real sum = 0;
    for (const Corner& corner : corners_) sum += corner.weight * channel[corner.position];
    return sum;
  }

 private:
  struct Corner {
    int64_t position;
    Real weight;
  };
  using List = InlineVector<Corner, 1 << kMaxAxes>;

  void split(Real point, int64_t length) {
    const List outer = std::exchange(corners_, {});
    if (!(point > -1 && point < static_cast<Real>(length))) return;
    const Real below = std::floor(point);
    const auto index = static_cast<int64_t>(below);
    const Real fraction = point - below;
    for (const auto& [position, weight] : outer) {
      const int64_t first = position * length + index;
      if (index >= 0 && index < length) corners_.push_back({first, weight * (1 - fraction)});
      if (index + 1 < length) corners_.push_back({first + 1, weight * fraction});
    }
  }

  List corners_;
};

// `samples` is [groups, taps, channels of a group, pixels], for one image.
template <typename Real>
void sample_image(Context& context, const ConvPlan& plan, int64_t offset_groups, int64_t image,
                  Tensor& samples) {
  const int64_t taps = samples.shape()[1];
  const int64_t group_channels = samples.shape()[2];
  const int64_t pixels = samples.shape()[3];
  const int64_t channels = plan.input.channels / offset_groups;
  const int64_t area = element_count(plan.input.extent);
  const auto rank = static_cast<int64_t>(plan.axes.size());
  const Real* input = context.input(0).data<Real>() + image * plan.input.channels * area;
  const Real* offsets = context.input(2).data<Real>();
  const Real* mask = context.has_input(4) ? context.input(4).data<Real>() : nullptr;
  const auto sample_tap = [&](int64_t offset_group, int64_t tap) {
    const int64_t plane = (image * offset_groups + offset_group) * taps + tap;
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      const Corners<Real> corners(plan.axes, pixel, tap, offsets + plane * rank * pixels + pixel,
                                  pixels);
      const Real factor = mask == nullptr ? 1 : mask[plane * pixels + pixel];
      for (int64_t c = offset_group * channels; c < (offset_group + 1) * channels; ++c) {
        const int64_t row = (c / group_channels * taps + tap) * group_channels + c % group_channels;
        samples.data<Real>()[row * pixels + pixel] = corners.sample(input + c * area) * factor;
      }
    }
  };
  context.threads().for_ranges(offset_groups * taps, 5.0 * static_cast<double>(pixels * channels),
                               [&](int64_t begin, int64_t end, int) {
                                 for (int64_t i = begin; i < end; ++i) {
                                   sample_tap(i / taps, i % taps);
                                 }
                               });
}

void check_operands(Context& context, const ConvPlan& plan, int64_t offset_groups, int64_t taps) {
  to_window(plan.axes);
  if (offset_groups < 1 || plan.input.channels % offset_groups != 0) {
    fail(ErrorCode::kShapeMismatch, "cannot divide ", plan.input.channels, " channels into ",
         offset_groups, " offset groups");
  }
  ImageShape planes = plan.output;
  planes.channels = checked_multiply(offset_groups, taps);
  if (context.has_input(4)) expect_shape(context.input_shape(4), planes.to_shape(false), "mask");
  planes.channels = checked_multiply(planes.channels, static_cast<int64_t>(plan.axes.size()));
  expect_shape(context.input_shape(2), planes.to_shape(false), "offset");
  if (context.has_input(3))
    expect_shape(context.input_shape(3), {plan.output.channels}, "the bias");
}

Operator make_deform_conv(const Node& node) {
  const Program add =
      make_program<2>(node.input_type(0), [](Expression a, Expression b) { return a + b; });
  return [add, attributes = ConvAttributes(node),
          offset_groups = node.attribute_or<int64_t>("offset_group", 1)](Context& context) {
    const Tensor& w = context.input(1);
    const ConvPlan plan = attributes.plan(context.input_shape(0), w.shape());
    const int64_t taps = element_count(w.shape().slice(2, w.rank()));
    check_operands(context, plan, offset_groups, taps);
    Tensor& y = context.output(0, plan.output.to_shape(false));
    if (y.size() == 0) return;

    const int64_t pixels = element_count(plan.output.extent);
    const int64_t rows = plan.output.channels / plan.groups;
    const int64_t depth = taps * w.shape()[1];
    const Tensor weights = transposed(context, w, to_channels_last(w.rank()));
    Tensor samples = context.scratch(y.type(), {plan.groups, taps, w.shape()[1], pixels});
    auto* sample = y.type() == ElementType::kFloat32 ? sample_image<float> : sample_image<double>;
    for (int64_t image = 0; image < plan.input.images; ++image) {
      sample(context, plan, offset_groups, image, samples);
      Tensor result = y.part(image * plan.output.channels * pixels, {plan.output.channels, pixels});
      context.kernels().gemm({.type = y.type(),
                              .batch = {plan.groups},
                              .rows = rows,
                              .columns = pixels,
                              .depth = depth,
                              .a = {weights.data(), depth, 1, {rows * depth}},
                              .b = {samples.data(), pixels, 1, {depth * pixels}},
                              .output = result.data()});
      if (!context.has_input(3)) continue;
      const Tensor bias = context.input(3).reshaped({plan.output.channels, 1});
      run_program(context.kernels(), add, {&result, &bias}, result);
    }
  };
}

constexpr OperatorRow kRows[] = {{"DeformConv", make_deform_conv, kWidensHalves}};

}  // namespace

OperatorTable deform_conv_operators() { return kRows; }

}  // namespace isonnx
