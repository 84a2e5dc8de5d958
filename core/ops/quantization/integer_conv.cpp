#include <optional>

#include "base/memory.h"
#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/products/conv_plan.h"
#include "ops/quantization/quantize.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

using enum ElementType;

// This many products of two bytes less their zero points add up exactly in float32.
constexpr int64_t kExactInFloat32 = (1 << 24) / (255 * 255);

// One number, or one for each output channel.
Tensor by_channel(const Tensor& parameter, int64_t channels, std::string_view what) {
  if (parameter.size() == 1) return parameter.reshaped({});
  expect_shape(parameter.shape(), {channels}, what);
  return parameter;
}

// The exact convolution of two byte tensors less their zero points.
class IntegerConv {
 public:
  IntegerConv(const Node& node, size_t x_zero_point, size_t w, size_t w_zero_point)
      : attributes_(node),
        w_(node, w),
        x_zero_point_(x_zero_point),
        w_zero_point_(w_zero_point),
        subtract_(
            make_program<2>(kFloat32, [](Expression x, Expression zero) { return x - zero; })) {}

  const ConvAttributes& attributes() const { return attributes_; }

  ConvPlan plan(Context& context) const {
    const ConvPlan plan = attributes_.plan(context.input_shape(0), w_.shape(context));
    if (context.has_input(x_zero_point_)) as_scalar(context.input(x_zero_point_), "x_zero_point");
    if (context.has_input(w_zero_point_)) {
      by_channel(context.input(w_zero_point_), plan.output.channels, "w_zero_point");
    }
    return plan;
  }

  // With the channels last, as int32 or as whole float32 numbers.
  Tensor sums(Context& context, const ConvPlan& plan) const {
    const Tensor x = attributes_.input_for_kernels(context, context.input(0));
    const int64_t depth = element_count(w_.shape(context)) / plan.output.channels;
    const bool has_small_groups = plan.groups > 1 && depth <= kExactInFloat32;
    return has_small_groups ? convolve_floats(context, plan, x)
                            : multiply_patches(context, plan, x, depth);
  }

 private:
  Tensor centered(Context& context, const Tensor& values, size_t zero_point) const {
    if (!context.has_input(zero_point)) return converted(context, values, kFloat32);
    Shape shape(values.rank(), 1);
    shape[0] = context.input(zero_point).size();
    const Tensor zeros = context.input(zero_point).reshaped(shape);
    Tensor result = context.scratch(kFloat32, values.shape());
    run_program(context.kernels(), subtract_, {&values, &zeros}, result);
    return result;
  }

  Tensor convolve_floats(Context& context, const ConvPlan& plan, const Tensor& x) const {
    ConvProblem problem = attributes_.problem(plan);
    const Tensor input = centered(context, x, x_zero_point_);
    const Tensor weights =
        attributes_.pack(context, centered(context, w_.tensor(context), w_zero_point_));
    Tensor sums = context.scratch(kFloat32, plan.output.to_shape(true));
    problem.type = kFloat32;
    problem.input = input.data();
    problem.weights = weights.data();
    problem.output = sums.data();
    context.kernels().conv(problem);
    return sums;
  }

  // The padding holds the zero point.
  Tensor padded(Context& context, const ConvPlan& plan, const Tensor& x) const {
    Shape shape = x.shape();
    for (size_t i = 0; i < plan.axes.size(); ++i) {
      shape[i + 1] += plan.axes[i].pad_begin + plan.axes[i].pad_end;
    }
    if (shape == x.shape()) return x;
    Tensor result = context.scratch(x.type(), shape);
    Kernels& kernels = context.kernels();
    if (context.has_input(x_zero_point_)) {
      kernels.copy({x.type(),
                    {result.size()},
                    context.input(x_zero_point_).data(),
                    {0},
                    result.data(),
                    {1}});
    } else {
      fill(kernels, result, 0);
    }
    const Strides strides = dense_strides(shape);
    auto* corner = result.data<uint8_t>();
    for (size_t i = 0; i < plan.axes.size(); ++i) corner += plan.axes[i].pad_begin * strides[i + 1];
    kernels.copy({x.type(), x.shape(), x.data(), dense_strides(x.shape()), corner, strides});
    return result;
  }

  // [images, output extent, groups, taps, channels of a group]
  Tensor patches(Context& context, const ConvPlan& plan, const Tensor& x) const {
    Tensor image = padded(context, plan, x);
    const Strides image_strides = dense_strides(image.shape());
    const int64_t channels = plan.input.channels / plan.groups;
    Shape shape{plan.input.images};
    Strides strides{image_strides[0]};
    const auto add_axis = [&](int64_t length, int64_t step, int64_t stride) {
      shape.push_back(length);
      strides.push_back(length > 1 ? step * stride : 0);
    };
    for (size_t i = 0; i < plan.axes.size(); ++i) {
      add_axis(plan.axes[i].output, plan.axes[i].stride, image_strides[i + 1]);
    }
    add_axis(plan.groups, channels, 1);
    for (size_t i = 0; i < plan.axes.size(); ++i) {
      add_axis(plan.axes[i].taps, plan.axes[i].dilation, image_strides[i + 1]);
    }
    add_axis(channels, 1, 1);
    Strides* const lists[] = {&strides};
    merge_axes(shape, lists);
    if (shape.size() == 1 && strides[0] == 1) return image;
    Tensor result = context.scratch(x.type(), shape);
    context.kernels().copy(
        {x.type(), shape, image.data(), strides, result.data(), dense_strides(shape)});
    return result;
  }

  Matrices zero_points(Context& context, size_t index, int64_t group_size) const {
    if (!context.has_input(index)) return {nullptr, 0, 0, {0}};
    const Tensor& zeros = context.input(index);
    const int64_t stride = zeros.size() == 1 ? 0 : 1;
    return {zeros.data(), 0, stride, {stride * group_size}};
  }

  Tensor multiply_patches(Context& context, const ConvPlan& plan, const Tensor& x,
                          int64_t depth) const {
    const Tensor a = patches(context, plan, x);
    const Tensor& given = w_.tensor(context);
    const Tensor b =
        w_.is_packed() ? given : transposed(context, given, to_channels_last(given.rank()));
    const int64_t rows = plan.output.images * element_count(plan.output.extent);
    const int64_t columns = plan.output.channels / plan.groups;
    Tensor sums = context.scratch(kInt32, {plan.groups, rows, columns});
    context.kernels().integer_gemm({.batch = {plan.groups},
                                    .rows = rows,
                                    .columns = columns,
                                    .depth = depth,
                                    .a = {x.type(),
                                          {a.data(), plan.groups * depth, 1, {depth}},
                                          zero_points(context, x_zero_point_, 0)},
                                    .b = {w_.type(),
                                          {b.data(), 1, depth, {columns * depth}},
                                          zero_points(context, w_zero_point_, columns)},
                                    .output = sums.data<int32_t>(),
                                    .b_is_packed = w_.is_packed()});
    return transposed(context, sums, Axes{1, 0, 2}).reshaped(plan.output.to_shape(true));
  }

  ConvAttributes attributes_;
  WeightInput w_;
  size_t x_zero_point_;
  size_t w_zero_point_;
  Program subtract_;
};

template <size_t kInput>
std::optional<Tensor> pack_byte_kernels(const Node& node, size_t input, Kernels& host,
                                        const WeightLayout& /*layout*/) {
  const Tensor& w = *node.constant_input(input);
  if (input != kInput || w.rank() < 3 || w.size() == 0 || node.attribute<int64_t>("group") != 1) {
    return std::nullopt;
  }
  Tensor rows = allocate_tensor(w.type(), {w.shape()[0], w.size() / w.shape()[0]});
  transpose_into(host, w, to_channels_last(w.rank()), rows);
  return pack_word_panels(rows, true);
}

Operator make_conv_integer(const Node& node) {
  return [conv = IntegerConv(node, 2, 1, 3)](Context& context) {
    const ConvPlan plan = conv.plan(context);
    Tensor& y = context.output(0, plan.output.to_shape(conv.attributes().channels_last()));
    if (y.size() == 0) return;
    const Tensor sums = converted(context, conv.sums(context, plan), kInt32);
    if (conv.attributes().channels_last()) return copy_into(context.kernels(), sums, y);
    transpose_into(context.kernels(), sums, to_channels_first(y.rank()), y);
  };
}

Operator make_qlinear_conv(const Node& node) {
  return [conv = IntegerConv(node, 2, 3, 5),
          requantizer = Requantizer(node.output_type(0), node.has_input(8))](Context& context) {
    const ConvPlan plan = conv.plan(context);
    const int64_t channels = plan.output.channels;
    const Requantizer::Parameters parameters{
        as_scalar(context.input(1), "x_scale"), by_channel(context.input(4), channels, "w_scale"),
        as_scalar(context.input(6), "y_scale"), as_scalar(context.input(7), "y_zero_point"),
        optional_input(context, 8)};
    if (context.has_input(8)) expect_shape(context.input_shape(8), {channels}, "the bias");
    Tensor& y = context.output(0, plan.output.to_shape(conv.attributes().channels_last()));
    if (y.size() == 0) return;
    const Tensor sums = conv.sums(context, plan);
    conv.attributes().fill_output(
        context, y, [&](Tensor& result) { requantizer.run(context, sums, parameters, result); });
  };
}

constexpr OperatorDef kOperators[] = {
    {.name = "ConvInteger",
     .shape = convolved_shape<1>,
     .axes = {AxisMap::Kind::kWindow},
     .traits = kPortable,
     .pack = pack_byte_kernels<1>,
     .make = make_conv_integer},
    {.name = "QLinearConv",
     .shape = convolved_shape<3>,
     .axes = {AxisMap::Kind::kWindow},
     .traits = kPortable,
     .pack = pack_byte_kernels<3>,
     .make = make_qlinear_conv},
};

}  // namespace

OperatorTable integer_conv_operators() { return kOperators; }

}  // namespace isonnx
