// ONNX's function bodies for these round halves at each step, and one fails for bfloat16.
#include <optional>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/reduction/steps.h"
#include "ops/shape/regions.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

class NegativeLogLikelihood {
 public:
  explicit NegativeLogLikelihood(const Node& node)
      : summary_(choice<Summary>(node, "reduction", {"none", "sum", "mean"})) {
    if (const auto* index = node.find_attribute<int64_t>("ignore_index")) ignored_ = *index;
    const ElementType type = node.input_type(0);
    loss_ = make_program<3>(type, [](Expression x, Expression weight, Expression counts) {
      return counts.select(x.apply(Opcode::kNeg) * weight, x.constant(0));
    });
    weight_ = make_program<2>(type, [](Expression counts, Expression weight) {
      return counts.select(weight, weight.constant(0));
    });
    quotient_ = make_program<2>(type, [](Expression sum, Expression total) { return sum / total; });
  }

  Tensor of(Context& context, const Tensor& x) const {
    const AxisSplit split = split_at_axis(x.shape(), 1);
    Shape shape = x.shape();
    shape.erase(1);
    const Tensor targets = converted(context, context.input(1), ElementType::kInt64);
    expect_shape(targets.shape(), shape, "the target");
    Tensor classes = context.scratch(ElementType::kInt64, shape);
    Tensor positions = context.scratch(ElementType::kInt64, shape);
    Tensor counts = context.scratch(ElementType::kBool, shape);
    for (const int64_t i : Paced(targets.size(), 4)) {
      const int64_t given = targets.data<int64_t>()[i];
      const int64_t target = given == ignored_ ? 0 : given;
      if (target < 0 || target >= split.length) {
        fail(ErrorCode::kIndexOutOfRange, "target ", given, " is not one of ", split.length,
             " classes");
      }
      counts.data<bool>()[i] = given != ignored_;
      classes.data<int64_t>()[i] = target;
      positions.data<int64_t>()[i] =
          (i / split.inner * split.length + target) * split.inner + i % split.inner;
    }
    const Tensor picked = gathered(context, x, {1, x.size(), 1}, positions, shape);
    Tensor weights = element_of(context, x.type(), 1);
    if (context.has_input(2)) {
      expect_shape(context.input_shape(2), {split.length}, "weight");
      weights = gathered(context, context.input(2), {1, split.length, 1}, classes, shape);
    }
    Tensor losses = evaluated(context, loss_, {&picked, &weights, &counts});
    if (summary_ == Summary::kNone) return losses;
    Tensor sum = total_of(context, losses);
    if (summary_ == Summary::kSum) return sum;
    const Tensor weight = total_of(context, evaluated(context, weight_, {&counts, &weights}));
    return evaluated(context, quotient_, {&sum, &weight});
  }

 private:
  enum class Summary : uint8_t { kNone, kSum, kMean };

  static Tensor total_of(Context& context, const Tensor& terms) {
    return reduced(context, Reduction::kSum, terms.reshaped({terms.size()}), {0}).reshaped({});
  }

  Summary summary_;
  std::optional<int64_t> ignored_;
  Program loss_;
  Program weight_;
  Program quotient_;
};

Operator make_negative_log_likelihood_loss(const Node& node) {
  return [loss = NegativeLogLikelihood(node)](Context& context) {
    context.set_output(0, loss.of(context, context.input(0)));
  };
}

Operator make_softmax_cross_entropy_loss(const Node& node) {
  return [loss = NegativeLogLikelihood(node)](Context& context) {
    const Tensor& x = context.input(0);
    const auto [outer, classes, inner] = split_at_axis(x.shape(), 1);
    const Tensor scores = transposed(context, x, to_channels_last(x.rank()));
    Tensor rows = context.scratch(x.type(), scores.shape());
    context.kernels().softmax({x.type(), outer * inner, classes, true, scores.data(), rows.data()});
    const Tensor logarithms = transposed(context, rows, to_channels_first(x.rank()));
    context.set_output(0, loss.of(context, logarithms));
    context.set_output(1, logarithms);
  };
}

MaybeSizes loss_shapes(Inference& at) {
  at.set_shape(1, same_shape_as<0>(at));
  return at.node.attribute<std::string>("reduction") == "none" ? same_shape_as<1>(at) : Sizes();
}

constexpr OperatorDef kOperators[] = {
    {.name = "NegativeLogLikelihoodLoss",
     .shape = loss_shapes,
     .traits = kWidensHalves,
     .make = make_negative_log_likelihood_loss},
    {.name = "SoftmaxCrossEntropyLoss",
     .shape = loss_shapes,
     .traits = kWidensHalves,
     .make = make_softmax_cross_entropy_loss},
};

}  // namespace

OperatorTable loss_operators() { return kOperators; }

}  // namespace isonnx
