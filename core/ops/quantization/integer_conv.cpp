#include <algorithm>
#include <optional>
#include <span>

#include "base/memory.h"
#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/products/conv_plan.h"
#include "ops/quantization/patches.h"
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

// Where sums are short, or the channels few, what the integer products spend on gathering their
// operands and correcting their sums outweighs their speed.
bool suits_floats(int64_t groups, const Shape& weights) {
  const int64_t depth = element_count(weights.slice(1, weights.size()));
  return depth <= kExactInFloat32 && (groups > 1 || depth < 32 || weights[1] <= 4);
}

Program centering() {
  return make_program<2>(kFloat32, [](Expression x, Expression zero) { return x - zero; });
}

// `zero_points` is null, or has one number or one for each index of the first axis.
void center(Kernels& kernels, const Program& subtract, const Tensor& values,
            const Tensor* zero_points, Tensor& result) {
  if (zero_points == nullptr) return convert_into(kernels, values, result);
  Shape shape(values.rank(), 1);
  shape[0] = zero_points->size();
  const Tensor zeros = zero_points->reshaped(shape);
  run_program(kernels, subtract, {&values, &zeros}, result);
}

// What becomes of the sums: the program's result, or without one just their conversion.
struct Finish {
  const Program* program = nullptr;
  std::span<const Tensor> operands;  // float32, with one number or one for each channel.

  void run(Kernels& kernels, const Tensor& sums, Tensor& y) const {
    if (program == nullptr) return convert_into(kernels, sums, y);
    InlineVector<const Tensor*, kMaxProgramInputs> inputs{&sums};
    for (const Tensor& operand : operands) inputs.push_back(&operand);
    run_program(kernels, *program, inputs, y);
  }

  Epilogue epilogue() const {
    Epilogue result{program};
    for (const Tensor& operand : operands) {
      result.operands.push_back({operand.data<float>(), 0, operand.size() > 1 ? 1 : 0});
    }
    return result;
  }
};

// The exact convolution of two byte tensors less their zero points.
class IntegerConv {
 public:
  IntegerConv(const Node& node, size_t x_zero_point, size_t w, size_t w_zero_point)
      : attributes_(node),
        w_(node, w),
        x_zero_point_(x_zero_point),
        w_zero_point_(w_zero_point),
        subtract_(centering()) {}

  ConvPlan plan(Context& context) const {
    const ConvPlan plan = attributes_.plan(context.input_shape(0), w_.shape(context));
    if (context.has_input(x_zero_point_)) as_scalar(context.input(x_zero_point_), "x_zero_point");
    if (context.has_input(w_zero_point_)) {
      by_channel(context.input(w_zero_point_), plan.output.channels, "w_zero_point");
    }
    return plan;
  }

  void make_output(Context& context, const ConvPlan& plan, const Finish& finish) const {
    Tensor& output = context.output(0, plan.output.to_shape(attributes_.channels_last()));
    if (output.size() == 0) return;
    const Tensor x = attributes_.input_for_kernels(context, context.input(0));
    attributes_.fill_output(context, output, [&](Tensor& y) {
      if (suits_floats(plan.groups, w_.shape(context)))
        return convolve_floats(context, plan, x, finish, y);
      multiply_patches(context, plan, x, finish, y);
    });
  }

 private:
  Tensor float_weights(Context& context) const {
    const Tensor& given = w_.tensor(context);
    if (w_.is_packed()) return given;
    Tensor centered = context.scratch(kFloat32, given.shape());
    center(context.kernels(), subtract_, given, optional_input(context, w_zero_point_), centered);
    return attributes_.pack(context, centered);
  }

  // A band at a time, so that the floats stay in cache.
  void convolve_floats(Context& context, const ConvPlan& plan, const Tensor& x,
                       const Finish& finish, Tensor& y) const {
    const Tensor weights = float_weights(context);
    const Tensor* zero_point = optional_input(context, x_zero_point_);
    const WindowAxis& axis = plan.axes[0];
    const int64_t workers = context.kernels().workers();
    const int64_t layer = y.size() / plan.output.images / axis.output;
    const int64_t input_layer = x.size() / plan.output.images / std::max<int64_t>(axis.input, 1);
    const int64_t room = context.kernels().block_elements() / workers /
                         (layer + input_layer * std::min(axis.stride, axis.input));
    const int64_t least = std::max(room, 4 * std::min(axis.taps - 1, axis.output) / axis.stride);
    const int64_t bands = std::min(
        round_up(divide_up(axis.output, std::max<int64_t>(least, 1)), workers), axis.output);
    const int64_t count = divide_up(axis.output, bands);
    const int64_t reach =
        std::min((count - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1, axis.input);
    const int64_t input_size = round_up(reach * input_layer, 16);
    const int64_t worker_size = input_size + round_up(count * layer, 16);
    const Tensor floats = context.scratch(kFloat32, {workers, worker_size});
    const auto convolve = [&](int64_t index, int worker, Kernels& kernels) {
      const int64_t first = index % bands * count;
      if (first >= axis.output) return;
      const ConvBand band(plan, index / bands, first, std::min(count, axis.output - first));
      Tensor input = floats.part(worker * worker_size, band.plan.input.to_shape(true));
      Tensor sums = floats.part(worker * worker_size + input_size, band.plan.output.to_shape(true));
      center(kernels, subtract_, x.part(band.input_offset, input.shape()), zero_point, input);
      ConvProblem problem = attributes_.problem(band.plan);
      problem.type = kFloat32;
      problem.input = input.data();
      problem.weights = weights.data();
      problem.weights_are_finite = true;
      problem.output = sums.data();
      kernels.conv(problem);
      Tensor part = y.part(band.output_offset, sums.shape());
      finish.run(kernels, sums, part);
    };
    context.kernels().side_by_side(plan.output.images * bands, 0, convolve);
  }

  Matrices zero_points(Context& context, size_t index, int64_t group_size) const {
    if (!context.has_input(index)) return {nullptr, 0, 0, {0}};
    const Tensor& zeros = context.input(index);
    const int64_t stride = zeros.size() == 1 ? 0 : 1;
    return {zeros.data(), 0, stride, {stride * group_size}};
  }

  void multiply_patches(Context& context, const ConvPlan& plan, const Tensor& x,
                        const Finish& finish, Tensor& y) const {
    const int64_t depth = element_count(w_.shape(context)) / plan.output.channels;
    const Tensor a = patches_of(context, plan, x, optional_input(context, x_zero_point_));
    const Tensor& given = w_.tensor(context);
    const Tensor b =
        w_.is_packed() ? given : transposed(context, given, to_channels_last(given.rank()));
    const int64_t rows = plan.output.images * element_count(plan.output.extent);
    const int64_t columns = plan.output.channels / plan.groups;
    const bool is_direct = plan.groups == 1;
    Tensor sums = is_direct ? y : context.scratch(kInt32, {plan.groups, rows, columns});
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
                                    .output = sums.data(),
                                    .b_is_packed = w_.is_packed(),
                                    .epilogue = is_direct ? finish.epilogue() : Epilogue{},
                                    .epilogue_type = y.type()});
    if (is_direct) return;
    finish.run(context.kernels(), transposed(context, sums, Axes{1, 0, 2}).reshaped(y.shape()), y);
  }

  ConvAttributes attributes_;
  WeightInput w_;
  size_t x_zero_point_;
  size_t w_zero_point_;
  Program subtract_;
};

template <size_t kInput, size_t kZeroPoints>
std::optional<Tensor> pack_byte_kernels(const Node& node, size_t input, Kernels& host,
                                        const WeightLayout& layout) {
  const Tensor& w = *node.constant_input(input);
  if (input != kInput || w.rank() < 3 || w.size() == 0) return std::nullopt;
  const auto groups = node.attribute<int64_t>("group");
  const Tensor* zero_points = node.constant_input(kZeroPoints);
  if (suits_floats(groups, w.shape())) {
    if (zero_points == nullptr && node.has_input(kZeroPoints)) return std::nullopt;
    Tensor centered = allocate_tensor(kFloat32, w.shape());
    center(host, centering(), w, zero_points, centered);
    return ConvAttributes(node).pack(host, layout, centered);
  }
  if (groups != 1) return std::nullopt;
  Tensor rows = allocate_tensor(w.type(), {w.shape()[0], w.size() / w.shape()[0]});
  transpose_into(host, w, to_channels_last(w.rank()), rows);
  return pack_word_panels(rows, true);
}

Operator make_conv_integer(const Node& node) {
  return [conv = IntegerConv(node, 2, 1, 3)](Context& context) {
    conv.make_output(context, conv.plan(context), {});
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
    const Requantizer::Operands operands = requantizer.operands(context, parameters);
    conv.make_output(context, plan, {&requantizer.program(), operands});
  };
}

constexpr OperatorDef kOperators[] = {
    {.name = "ConvInteger",
     .shape = convolved_shape<1>,
     .axes = {AxisMap::Kind::kWindow},
     .traits = kPortable,
     .pack = pack_byte_kernels<1, 3>,
     .make = make_conv_integer},
    {.name = "QLinearConv",
     .shape = convolved_shape<3>,
     .axes = {AxisMap::Kind::kWindow},
     .traits = kPortable,
     .pack = pack_byte_kernels<3, 5>,
     .make = make_qlinear_conv},
};

}  // namespace

OperatorTable integer_conv_operators() { return kOperators; }

}  // namespace isonnx
