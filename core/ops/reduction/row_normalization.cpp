// The normalizations whose statistics are taken over rows of adjacent elements.
#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/reduction/steps.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

NormalizeProblem rows_of(const Tensor& x, const AxisSplit& split, float epsilon, Tensor& y) {
  return {.type = x.type(),
          .rows = split.outer,
          .length = split.length,
          .centered = true,
          .epsilon = epsilon,
          .input = x.data(),
          .output = y.data()};
}

Program affine_program(ElementType type, bool has_bias) {
  return make_program<3>(
      type, [&](auto x, auto scale, auto bias) { return has_bias ? x * scale + bias : x * scale; });
}

// Whether the tensor has one element for each element of a row, and is the same for all rows.
bool spans_row(const Tensor& tensor, const Shape& shape, size_t first_axis) {
  const size_t row_rank = shape.size() - first_axis;
  const Shape row = shape.slice(first_axis, shape.size());
  return tensor.rank() >= row_rank && tensor.rank() <= shape.size() &&
         tensor.size() == element_count(row) &&
         tensor.shape().slice(tensor.rank() - row_rank, tensor.rank()) == row;
}

// The statistics are kept in the input's compute type, even where stash_type names a shorter one.
Operator make_layer_normalization(const Node& node) {
  const int64_t axis = node.attribute<int64_t>("axis");
  const float epsilon = node.attribute<float>("epsilon");
  const bool centered = node.is("LayerNormalization");
  const Program affine = affine_program(node.output_type(0), node.has_input(2));
  return [=](Context& context) {
    const Tensor& x = context.input(0);
    const Tensor& scale = context.input(1);
    const Tensor& bias = context.has_input(2) ? context.input(2) : scale;
    const size_t rank = x.rank();
    const size_t first = normalize_cut(axis, rank);
    const bool is_fused = scale.type() == x.type() && spans_row(scale, x.shape(), first) &&
                          spans_row(bias, x.shape(), first);
    Tensor y = is_fused ? context.output_in_place(0, x.shape(), 0, 1)
                        : context.scratch(x.type(), x.shape());
    NormalizeProblem problem = rows_of(x, split_at_axes(x.shape(), first, rank), epsilon, y);
    problem.centered = centered;
    if (is_fused) problem.scale = scale.data();
    if (is_fused && context.has_input(2)) problem.bias = bias.data();
    Tensor statistics[2];
    for (size_t i = 0; i < 2; ++i) {
      if (!context.has_output(i + 1)) continue;
      statistics[i] = context.scratch(x.type(), collapsed(x.shape(), axis_range(first, rank)));
      (i == 0 && centered ? problem.means : problem.inverse_deviations) = statistics[i].data();
    }
    context.kernels().normalize(problem);
    if (!is_fused) {
      run_program(context.kernels(), affine, {&y, &scale, &bias}, context.output(0, x.shape()));
    }
    for (size_t i = 0; i < 2; ++i) {
      if (!context.has_output(i + 1)) continue;
      convert_into(context.kernels(), statistics[i], context.output(i + 1, statistics[i].shape()));
    }
  };
}

// InstanceNormalization has a group for each channel.
Operator make_group_normalization(const Node& node) {
  const int64_t* given_groups = node.find_attribute<int64_t>("num_groups");
  if (given_groups != nullptr && *given_groups <= 0) {
    fail(ErrorCode::kInvalidModel, "num_groups must be positive, but is ", *given_groups);
  }
  const int64_t fixed_groups = given_groups != nullptr ? *given_groups : 0;
  const bool scales_groups = fixed_groups != 0 && node.version < 21;
  const float epsilon = node.attribute<float>("epsilon");
  const Program affine = affine_program(node.input_type(0), true);
  return [=](Context& context) {
    const Tensor& x = context.input(0);
    expect_least_rank(x.shape(), 2, "the input");
    const auto [images, channels, pixels] = split_at_axis(x.shape(), 1);
    const int64_t groups = fixed_groups != 0 ? fixed_groups : channels;
    if (fixed_groups != 0 && channels % groups != 0) {
      fail(ErrorCode::kShapeMismatch, "cannot divide ", channels, " channels into ", groups,
           " groups");
    }
    const int64_t scales = scales_groups ? groups : channels;
    expect_shape(context.input_shape(1), {scales}, "the scale");
    expect_shape(context.input_shape(2), {scales}, "the bias");
    const Tensor scale = context.input(1).reshaped({scales, 1});
    const Tensor bias = context.input(2).reshaped({scales, 1});
    Tensor& output = context.output_in_place(0, x.shape(), 0, 1);
    if (output.size() == 0) return;
    Tensor y = output.reshaped({images, scales, channels / scales * pixels});
    context.kernels().normalize(
        rows_of(x, {images * groups, channels / groups * pixels, 1}, epsilon, y));
    run_program(context.kernels(), affine, {&y, &scale, &bias}, y);
  };
}

// The normalize kernel's arithmetic, down the columns of each image.
Operator make_instance_normalization(const Node& node) {
  if (!node.flag("channels_last")) return make_group_normalization(node);
  const ElementType type = node.input_type(0);
  const Program square =
      make_program<2>(type, [](auto x, auto mean) { return raised_magnitude(x - mean, 2); });
  const Program invert = make_program<1>(type, [&](Expression variance) {
    const Expression deviation =
        (variance + double{node.attribute<float>("epsilon")}).apply(Opcode::kSqrt);
    return variance.constant(1) / deviation;
  });
  const Program normalize =
      make_program<5>(type, [](auto x, auto mean, auto factor, auto scale, auto bias) {
        return (x - mean) * factor * scale + bias;
      });
  return [=](Context& context) {
    const Shape shape = context.input_shape(0);
    const auto [images, pixels, channels] = split_at_axes(shape, 1, shape.size() - 1);
    expect_shape(context.input_shape(1), {channels}, "the scale");
    expect_shape(context.input_shape(2), {channels}, "the bias");
    Tensor y = context.output_in_place(0, shape, 0, 1).reshaped({images, pixels, channels});
    if (y.size() == 0) return;
    const Tensor x = context.input(0).reshaped(y.shape());
    const Tensor mean = reduced(context, Reduction::kMean, x, {1});
    Tensor factor =
        reduced(context, Reduction::kMean, evaluated(context, square, {&x, &mean}), {1});
    run_program(context.kernels(), invert, {&factor}, factor);
    run_program(context.kernels(), normalize,
                {&x, &mean, &factor, &context.input(1), &context.input(2)}, y);
  };
}

MaybeSizes layer_normalization_shapes(Inference& at) {
  const Sizes* x = at.shape(0);
  if (x == nullptr) return std::nullopt;
  const size_t first = normalize_cut(at.node.attribute<int64_t>("axis"), x->size());
  for (const size_t statistic : {1, 2})
    at.set_shape(statistic, reduced_sizes(*x, axis_range(first, x->size()), true));
  return *x;
}

// RMSNormalization under its earlier name, which ONNX Runtime has in both domains.
constexpr VendorSchema kSimplified{
    .inputs = "X:T scale:V",
    .outputs = "Y:V inv_std_var:float?",
    .attributes = "axis:int=-1 epsilon:float=1e-5 stash_type:int=1",
    .types = "T=float,float16,bfloat16,double V=float,float16,bfloat16,double",
};

constexpr OperatorDef kOperators[] = {
    {.name = "GroupNormalization",
     .shape = same_shape_as<0>,
     .traits = kPortable | kWidensHalves,
     .make = make_group_normalization},
    {.name = "InstanceNormalization",
     .shape = same_shape_as<0>,
     .axes = {AxisMap::Kind::kImage},
     .traits = kPortable | kWidensHalves,
     .make = make_instance_normalization},
    {.name = "LayerNormalization",
     .shape = layer_normalization_shapes,
     .traits = kPortable | kWidensHalves | kSparesOutputs,
     .make = make_layer_normalization},
    {.name = "RMSNormalization",
     .shape = layer_normalization_shapes,
     .traits = kPortable | kWidensHalves,
     .make = make_layer_normalization},
    {.name = "SimplifiedLayerNormalization",
     .schema = &kSimplified,
     .shape = layer_normalization_shapes,
     .traits = kPortable | kWidensHalves,
     .make = make_layer_normalization},
    {.name = "SimplifiedLayerNormalization",
     .domain = kMicrosoftDomain,
     .schema = &kSimplified,
     .shape = layer_normalization_shapes,
     .traits = kPortable | kWidensHalves,
     .make = make_layer_normalization},
};

}  // namespace

OperatorTable row_normalization_operators() { return kOperators; }

}  // namespace isonnx
