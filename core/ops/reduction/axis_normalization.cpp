// The normalizations whose statistics are given, or are taken along any axes.
#include <vector>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/reduction/steps.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

struct Moments {
  Tensor mean;
  Tensor variance;
};

class MomentFinder {
 public:
  explicit MomentFinder(ElementType type)
      : squared_distance_(make_program<2>(
            type, [](auto x, auto mean) { return raised_magnitude(x - mean, 2); })) {}

  Moments find(Context& context, const Tensor& x, const Axes& axes) const {
    const Tensor mean = reduced(context, Reduction::kMean, x, axes);
    const Tensor squares = evaluated(context, squared_distance_, {&x, &mean});
    return {mean, reduced(context, Reduction::kMean, squares, axes)};
  }

 private:
  Program squared_distance_;
};

class BatchNormalization {
 public:
  explicit BatchNormalization(const Node& node)
      : per_channel_(node.attribute_or<int64_t>("spatial", 1) != 0),
        trains_(node.flag("training_mode") || (node.version < 14 && has_more_outputs(node))),
        moments_(node.input_type(0)) {
    if (!trains_ && has_more_outputs(node)) {
      fail(ErrorCode::kInvalidModel, "running statistics are outputs only in training mode");
    }
    const ElementType type = node.input_type(0);
    factor_ = make_program<2>(type, [&](auto scale, auto variance) {
      return scale / (variance + double{node.attribute<float>("epsilon")}).apply(Opcode::kSqrt);
    });
    normalize_ = make_program<4>(
        type, [](auto x, auto mean, auto factor, auto bias) { return (x - mean) * factor + bias; });
    running_ = make_program<2>(type, [&](auto before, auto current) {
      const double momentum = node.attribute<float>("momentum");
      const Expression kept = before * momentum;
      return current * (1 - momentum) + kept;
    });
  }

  void operator()(Context& context) const {
    const Tensor& x = context.input(0);
    expect_least_rank(x.shape(), 1, "the input");
    // An input with one axis has one channel.
    Shape given = x.shape().slice(1, per_channel_ && x.rank() > 1 ? 2 : x.rank());
    if (given.empty()) given = {1};
    Shape aligned = given;
    aligned.resize(x.rank() - 1, 1);
    const auto parameter = [&](size_t index, std::string_view what) {
      expect_shape(context.input_shape(index), given, what);
      return context.input(index).reshaped(aligned);
    };
    const Tensor scale = parameter(1, "the scale");
    const Tensor bias = parameter(2, "the bias");
    Moments moments{parameter(3, "the mean"), parameter(4, "the variance")};
    if (trains_) moments = train(context, given, aligned);
    const Tensor factor = evaluated(context, factor_, {&scale, &moments.variance});
    run_program(context.kernels(), normalize_, {&x, &moments.mean, &factor, &bias},
                context.output_in_place(0, x.shape(), 0, 1));
  }

 private:
  static bool has_more_outputs(const Node& node) {
    return node.has_output(1) || node.has_output(2) || node.has_output(3) || node.has_output(4);
  }

  // Gives the batch's own moments, and sets the outputs for the running and the saved ones.
  Moments train(Context& context, const Shape& given, const Shape& aligned) const {
    const Tensor& x = context.input(0);
    Axes axes = per_channel_ ? axis_range(2, x.rank()) : Axes();
    axes.insert(0, 0);
    const Moments batch = moments_.find(context, x, axes);
    for (size_t i = 0; i < 2; ++i) {
      const Tensor current = (i == 0 ? batch.mean : batch.variance).reshaped(given);
      if (context.has_output(1 + i)) {
        run_program(context.kernels(), running_, {&context.input(3 + i), &current},
                    context.output(1 + i, given));
      }
      if (context.has_output(3 + i)) context.set_output(3 + i, current);
    }
    return {batch.mean.reshaped(aligned), batch.variance.reshaped(aligned)};
  }

  bool per_channel_;
  bool trains_;
  MomentFinder moments_;
  Program factor_;
  Program normalize_;
  Program running_;
};

Operator make_batch_normalization(const Node& node) { return BatchNormalization(node); }

Operator make_mean_variance_normalization(const Node& node) {
  const ElementType type = node.input_type(0);
  const Program normalize = make_program<3>(type, [](auto x, auto mean, auto variance) {
    const Expression deviation = variance.apply(Opcode::kSqrt) + double{1e-9f};
    return (x - mean) / deviation;
  });
  return [normalize, finder = MomentFinder(type),
          axes = node.attribute<std::vector<int64_t>>("axes")](Context& context) {
    const Tensor& x = context.input(0);
    const Axes chosen = axes.empty() ? axis_range(0, x.rank()) : normalize_axes(axes, x.rank());
    Tensor& y = context.output_in_place(0, x.shape());
    if (y.size() == 0) return;
    const Moments moments = finder.find(context, x, chosen);
    run_program(context.kernels(), normalize, {&x, &moments.mean, &moments.variance}, y);
  };
}

Operator make_lp_normalization(const Node& node) {
  const double p = norm_degree_of(node);
  const ElementType type = node.input_type(0);
  const Program power = make_program<1>(type, [&](auto x) { return raised_magnitude(x, p); });
  const Program norm_of = make_program<1>(type, [&](auto sum) { return root(sum, p); });
  const Program divide =
      make_program<2>(type, [](auto x, auto norm) { return norm.select(x / norm, norm); });
  return [=, axis = node.attribute<int64_t>("axis")](Context& context) {
    const Tensor& x = context.input(0);
    const Axes axes{static_cast<int64_t>(normalize_axis(axis, x.rank()))};
    Tensor& y = context.output_in_place(0, x.shape());
    if (y.size() == 0) return;
    Tensor norm = reduced(context, Reduction::kSum, evaluated(context, power, {&x}), axes);
    run_program(context.kernels(), norm_of, {&norm}, norm);
    run_program(context.kernels(), divide, {&x, &norm}, y);
  };
}

// The mean square of nearby channels is an average pooling along the channel axis.
Operator make_lrn(const Node& node) {
  const int64_t size = node.attribute<int64_t>("size");
  if (size <= 0 || size > INT32_MAX) fail(ErrorCode::kInvalidModel, "size cannot be ", size);
  const ElementType type = node.input_type(0);
  const auto real = [&](std::string_view name) -> double { return node.attribute<float>(name); };
  const Program square = make_program<1>(type, [](auto x) { return x * x; });
  const Program divide = make_program<2>(type, [&](auto x, auto mean_square) {
    return x / (mean_square * real("alpha") + real("bias")).apply(Opcode::kPow, real("beta"));
  });
  return [=](Context& context) {
    const Tensor& x = context.input(0);
    expect_least_rank(x.shape(), 2, "the input");
    const auto [images, channels, pixels] = split_at_axis(x.shape(), 1);
    const Tensor squares = evaluated(context, square, {&x});
    Tensor means = context.scratch(type, x.shape());
    const WindowAxis across{.input = channels,
                            .output = channels,
                            .taps = size,
                            .pad_begin = (size - 1) / 2,
                            .pad_end = size / 2};
    context.kernels().pool({Pooling::kAverageWithPadding,
                            type,
                            images,
                            pixels,
                            {.width = across},
                            squares.data(),
                            means.data()});
    run_program(context.kernels(), divide, {&x, &means}, context.output_in_place(0, x.shape()));
  };
}

MaybeSizes batch_normalization_shapes(Inference& at) {
  for (const size_t statistic : {1, 2, 3, 4}) at.set_shape(statistic, same_shape_as<3>(at));
  return same_shape_as<0>(at);
}

bool takes_batch_statistics(const Node& node) {
  return node.flag("training_mode") || node.outputs.size() > 1;
}

constexpr OperatorDef kOperators[] = {
    {.name = "BatchNormalization",
     .shape = batch_normalization_shapes,
     .traits = kPortable | kWidensHalves,
     .mixes_rows = takes_batch_statistics,
     .make = make_batch_normalization},
    {.name = "LRN",
     .shape = same_shape_as<0>,
     .traits = kPortable | kWidensHalves,
     .make = make_lrn},
    {.name = "LpNormalization",
     .shape = same_shape_as<0>,
     .traits = kPortable | kWidensHalves,
     .make = make_lp_normalization},
    {.name = "MeanVarianceNormalization",
     .shape = same_shape_as<0>,
     .traits = kPortable | kWidensHalves,
     .make = make_mean_variance_normalization},
};

}  // namespace

OperatorTable axis_normalization_operators() { return kOperators; }

}  // namespace isonnx
