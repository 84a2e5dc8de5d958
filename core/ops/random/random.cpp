// The random operators. They compute in float64, and convert once.
#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "math/exponential.h"
#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/elementwise/expression.h"
#include "ops/random/random_source.h"
#include "ops/tensor_work.h"
#include "ops/view.h"

namespace isonnx {
namespace {

using enum ElementType;

// The attribute `shape`, or for the ...Like operators the input's.
class OutputShape {
 public:
  explicit OutputShape(const Node& node) {
    if (!node.has_input(0)) fixed_ = Shape(node.attribute<std::vector<int64_t>>("shape"));
  }
  const Shape& get(Context& context) const {
    return context.has_input(0) ? context.input_shape(0) : fixed_;
  }

 private:
  Shape fixed_;
};

Operator make_normal(const Node& node) {
  const Program stretch = make_program<1>(kFloat64, [&](Expression z) {
    return z * node.attribute<float>("scale") + node.attribute<float>("mean");
  });
  return [stretch, source = RandomSource(node), shape = OutputShape(node)](Context& context) {
    Tensor& y = context.output(0, shape.get(context));
    const Tensor z = source.normal(context, y.shape());
    run_program(context.kernels(), stretch, {&z}, y);
  };
}

Operator make_uniform(const Node& node) {
  const double low = node.attribute<float>("low");
  const double high = node.attribute<float>("high");
  const Program stretch =
      make_program<1>(kFloat64, [&](Expression u) { return u * (high - low) + low; });
  // The numbers that rounded up to `high` make up for the half step that `low` lacks.
  const Program wrap = make_program<1>(compute_type_of(node.output_type(0)), [&](Expression y) {
    return low < high ? (y < high).select(y, y.constant(low)) : y;
  });
  return [stretch, wrap, source = RandomSource(node), shape = OutputShape(node)](Context& context) {
    Tensor& y = context.output(0, shape.get(context));
    const Tensor u = source.uniform(context, y.shape());
    run_program(context.kernels(), stretch, {&u}, y);
    run_program(context.kernels(), wrap, {&y}, y);
  };
}

Operator make_bernoulli(const Node& node) {
  const Program succeeds =
      make_program<2>(kFloat64, [](Expression u, Expression p) { return u < p; });
  return [succeeds, source = RandomSource(node)](Context& context) {
    const Tensor& p = context.input(0);
    const Tensor u = source.uniform(context, p.shape());
    run_program(context.kernels(), succeeds, {&u, &p}, context.output(0, p.shape()));
  };
}

// Turns log-probabilities into running sums of weights.
void accumulate_weights(std::span<double> row, int64_t index) {
  double largest = -INFINITY;
  for (const double logit : row) largest = simd::maximum(largest, logit);
  if (!(largest > -INFINITY)) {
    fail(ErrorCode::kInvalidArgument, "row ", index, " has a NaN, or no class that can be drawn");
  }
  double total = 0;
  for (double& value : row) {
    total += value == largest ? 1 : math::exp_nonpositive(value - largest);
    value = total;
  }
}

Operator make_multinomial(const Node& node) {
  return [source = RandomSource(node),
          samples = node.attribute<int64_t>("sample_size")](Context& context) {
    const Tensor& x = context.input(0);
    expect_rank(x.shape(), 2, "the input");
    Tensor& y = context.output(0, {x.shape()[0], samples});
    if (y.size() == 0) return;
    Tensor weights = copied(context, x, kFloat64);
    Tensor draws = source.uniform(context, y.shape());
    const auto classes = static_cast<size_t>(x.shape()[1]);
    for (const int64_t i : Paced(x.shape()[0], 16 * (x.shape()[1] + samples))) {
      const std::span row(weights.data<double>() + i * x.shape()[1], classes);
      accumulate_weights(row, i);
      for (const int64_t sample : Paced(samples, 32)) {
        double& draw = draws.data<double>()[i * samples + sample];
        draw = static_cast<double>(std::ranges::upper_bound(row, draw * row.back()) - row.begin());
      }
    }
    convert_into(context.kernels(), draws, y);
  };
}

Operator make_dropout(const Node& node) {
  const Program is_kept =
      make_program<2>(kFloat64, [](Expression u, Expression ratio) { return !(u < ratio); });
  const Program drop = make_program<3>(
      compute_type_of(node.input_type(0)),
      [](Expression x, Expression scale, Expression kept) { return x * scale * kept; });
  return
      [is_kept, drop, source = RandomSource(node), fixed_ratio = node.attribute_or("ratio", 0.5f),
       always_trains = node.version < 7 && !node.flag("is_test")](Context& context) {
        const Tensor& x = context.input(0);
        const bool trains =
            always_trains ||
            (context.has_input(2) && scalar_integer(context.host_input(2), "training_mode") != 0);
        if (!trains) {
          context.set_output(0, x);
          if (context.has_output(1)) fill(context.kernels(), context.output(1, x.shape()), 1);
          return;
        }
        const double ratio =
            context.has_input(1) ? scalar_real(context.host_input(1), "ratio") : fixed_ratio;
        if (!(ratio >= 0 && ratio < 1)) {
          fail(ErrorCode::kInvalidArgument, "ratio must be at least 0 and below 1, not ", ratio);
        }
        const double factor = 1 / (1 - ratio);
        const Tensor threshold = Tensor::borrow(kFloat64, {}, &ratio);
        const Tensor scale = Tensor::borrow(kFloat64, {}, &factor);
        const Tensor u = source.uniform(context, x.shape());
        Tensor kept = context.has_output(1) ? context.output(1, x.shape())
                                            : context.scratch(kBool, x.shape());
        run_program(context.kernels(), is_kept, {&u, &threshold}, kept);
        run_program(context.kernels(), drop, {&x, &scale, &kept}, context.output(0, x.shape()));
      };
}

MaybeSizes stated_shape(Inference& at) {
  return sizes_of(at.node.attribute<std::vector<int64_t>>("shape"));
}

MaybeSizes multinomial_shape(Inference& at) {
  return Sizes{at.size(0, 0), {at.node.attribute<int64_t>("sample_size")}};
}

MaybeSizes dropout_shapes(Inference& at) {
  at.set_shape(1, same_shape_as<0>(at));
  return same_shape_as<0>(at);
}

bool may_train(const Node& dropout) {
  const Tensor* training = dropout.constant_input(2);
  return dropout.has_input(2) &&
         (training == nullptr || training->size() != 1 || training->values<bool>()[0]);
}

std::optional<size_t> idle_dropout(const Node& node, Analysis& /*analysis*/) {
  if (node.version < 7 || node.has_output(1) || may_train(node)) return std::nullopt;
  return 0;
}

constexpr OperatorDef drawing(std::string_view name, ShapeRule shape,
                              Operator (*make)(const Node&)) {
  return {.name = name, .shape = shape, .traits = kRandom, .mixes_rows = always, .make = make};
}

constexpr OperatorDef kOperators[] = {
    drawing("Bernoulli", same_shape_as<0>, make_bernoulli),
    drawing("Multinomial", multinomial_shape, make_multinomial),
    drawing("RandomNormal", stated_shape, make_normal),
    drawing("RandomNormalLike", same_shape_as<0>, make_normal),
    drawing("RandomUniform", stated_shape, make_uniform),
    drawing("RandomUniformLike", same_shape_as<0>, make_uniform),
    {.name = "Dropout",
     .shape = dropout_shapes,
     .traits = kRandom | kSparesOutputs,
     .unchanged_input = idle_dropout,
     .mixes_rows = may_train,
     .make = make_dropout},
};

}  // namespace

OperatorTable random_operators() { return kOperators; }

}  // namespace isonnx
