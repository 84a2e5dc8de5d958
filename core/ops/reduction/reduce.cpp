// The Reduce operators, and global pooling, which reduces the spatial axes.
#include <cmath>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/elementwise/formulas.h"
#include "ops/reduction/steps.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

using enum Reduction;

class AxisChoice {
 public:
  explicit AxisChoice(const Node& node)
      : listed_(node, "axes", 1),
        is_pooling_(node.op_type.starts_with("Global")),
        channels_last_(node.flag("channels_last")),
        keeps_axes_(is_pooling_ || node.flag("keepdims")),
        empty_means_none_(node.flag("noop_with_empty_axes")) {}

  Axes axes(Context& context) const {
    const Shape& shape = context.input_shape(0);
    if (is_pooling_) {
      expect_least_rank(shape, 2, "the input");
      return channels_last_ ? axis_range(1, shape.size() - 1) : axis_range(2, shape.size());
    }
    const Axes listed = listed_.get(context).value_or(Axes());
    if (listed.empty() && !empty_means_none_) return axis_range(0, shape.size());
    return normalize_axes(listed, shape.size());
  }

  bool reduces_nothing(const Axes& axes) const { return empty_means_none_ && axes.empty(); }

  Tensor& output(Context& context, const Axes& axes) const {
    const Shape& shape = context.input_shape(0);
    if (keeps_axes_) return context.output(0, collapsed(shape, axes));
    Shape marked = shape;
    for (const int64_t axis : axes) marked[axis] = -1;
    Shape kept;
    for (const int64_t size : marked) {
      if (size >= 0) kept.push_back(size);
    }
    return context.output(0, kept);
  }

 private:
  ListArgument listed_;
  bool is_pooling_;
  bool channels_last_;
  bool keeps_axes_;
  bool empty_means_none_;
};

// after(reduction(before(x))), all in the programs' type.
Operator reducing(const Node& node, const Program& before, Reduction reduction,
                  const Program& after) {
  return [choice = AxisChoice(node), before, reduction, after](Context& context) {
    const Axes axes = choice.axes(context);
    const Tensor& x = context.input(0);
    Tensor& y = choice.output(context, axes);
    if (x.size() == 0 && (reduction == kMax || reduction == kMin)) {
      // The conversion saturates to the type's own extreme, which for a bool's maximum is false.
      const double lowest = y.type() == ElementType::kBool ? 0 : -INFINITY;
      return fill(context.kernels(), y, reduction == kMax ? lowest : INFINITY);
    }
    const Tensor terms = before.instructions.empty() ? converted(context, x, before.type)
                                                     : evaluated(context, before, {&x});
    // Not a sum of one element, which would turn -0 into +0.
    if (choice.reduces_nothing(axes)) return run_program(context.kernels(), after, {&terms}, y);
    if (after.instructions.empty() && y.type() == after.type) {
      return reduce_into(context, reduction, terms, axes, y);
    }
    const Tensor result = reduced(context, reduction, terms, axes).reshaped(y.shape());
    run_program(context.kernels(), after, {&result}, y);
  };
}

Program unchanged(ElementType type) {
  return make_program<1>(type, [](Expression x) { return x; });
}

// Logarithms and roots of integers are taken in float64.
ElementType real_type_of(const Node& node) {
  const ElementType type = node.input_type(0);
  return is_float(type) ? compute_type_of(type) : ElementType::kFloat64;
}

template <Reduction kReduction>
Operator make_plain(const Node& node) {
  const ElementType input = node.input_type(0);
  const bool picks = kReduction == kMax || kReduction == kMin;
  const Program same = unchanged(picks ? holding_type_of(input) : compute_type_of(input));
  return reducing(node, same, kReduction, same);
}

Operator norm(const Node& node, ElementType type, double power, double root_degree) {
  return reducing(node, make_program<1>(type, [&](auto x) { return raised_magnitude(x, power); }),
                  kSum, make_program<1>(type, [&](auto sum) { return root(sum, root_degree); }));
}

Operator make_l1(const Node& node) { return norm(node, compute_type_of(node.input_type(0)), 1, 1); }
Operator make_l2(const Node& node) { return norm(node, real_type_of(node), 2, 2); }

Operator make_sum_square(const Node& node) {
  return norm(node, compute_type_of(node.input_type(0)), 2, 1);
}

Operator make_global_lp_pool(const Node& node) {
  const double p = norm_degree_of(node);
  return norm(node, real_type_of(node), p, p);
}

Operator make_log_sum(const Node& node) {
  const ElementType type = real_type_of(node);
  return reducing(node, unchanged(type), kSum,
                  make_program<1>(type, [](Expression sum) { return sum.apply(Opcode::kLog); }));
}

// log(sum(exp(x - shift))) + shift, where the shift is the maximum if that is finite, or else 0.
Operator make_log_sum_exp(const Node& node) {
  const ElementType type = real_type_of(node);
  const Program finite = make_program<1>(type, [](Expression largest) {
    const Expression zero = largest.constant(0);
    return (largest.apply(Opcode::kAbs) < INFINITY).select(largest, zero);
  });
  const Program exponential =
      make_program<2>(type, [](auto x, auto shift) { return (x - shift).apply(Opcode::kExp); });
  const Program logarithm =
      make_program<2>(type, [](auto sum, auto shift) { return sum.apply(Opcode::kLog) + shift; });
  return [choice = AxisChoice(node), finite, exponential, logarithm](Context& context) {
    const Axes axes = choice.axes(context);
    const Tensor x = converted(context, context.input(0), finite.type);
    Tensor shift = reduced(context, kMax, x, axes);
    run_program(context.kernels(), finite, {&shift}, shift);
    const Tensor sum = reduced(context, kSum, evaluated(context, exponential, {&x, &shift}), axes);
    Tensor y = choice.output(context, axes).reshaped(sum.shape());
    run_program(context.kernels(), logarithm, {&sum, &shift}, y);
  };
}

// Empty for a node that reduces nothing.
std::optional<Axes> reduced_axes(const Node& node, size_t rank, Analysis& analysis) {
  const std::optional<std::vector<int64_t>> listed = analysis.list(node, "axes", 1);
  if (!listed) return std::nullopt;
  if (listed->empty() && !node.flag("noop_with_empty_axes")) return axis_range(0, rank);
  return valid_axes(*listed, rank);
}

MaybeSizes reduced_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  const auto axes = x != nullptr ? reduced_axes(at.node, x->size(), at.analysis) : std::nullopt;
  if (!axes) return std::nullopt;
  return reduced_sizes(*x, *axes, at.node.flag("keepdims"));
}

MaybeSizes globally_pooled_shape(Inference& at) {
  MaybeSizes shape = same_shape_as<0>(at);
  if (!shape || shape->size() < 2) return std::nullopt;
  std::fill_n(shape->begin() + (at.node.flag("channels_last") ? 1 : 2), shape->size() - 2, Size{1});
  return shape;
}

using Factory = Operator (*)(const Node&);

constexpr OperatorDef global_pool(std::string_view name, Factory make) {
  return {.name = name,
          .shape = globally_pooled_shape,
          .axes = {AxisMap::Kind::kImage},
          .traits = kPortable,
          .make = make};
}

constexpr OperatorDef reduce(std::string_view name, Factory make,
                             std::optional<Reduction> plain = std::nullopt) {
  return {.name = name,
          .shape = reduced_shape,
          .axes = {AxisMap::Kind::kReduces, "axes", reduced_axes, plain},
          .traits = kPortable,
          .make = make};
}

constexpr OperatorDef kOperators[] = {
    global_pool("GlobalAveragePool", make_plain<kMean>),
    global_pool("GlobalLpPool", make_global_lp_pool),
    global_pool("GlobalMaxPool", make_plain<kMax>),
    reduce("ReduceL1", make_l1),
    reduce("ReduceL2", make_l2),
    reduce("ReduceLogSum", make_log_sum),
    reduce("ReduceLogSumExp", make_log_sum_exp),
    reduce("ReduceMax", make_plain<kMax>, kMax),
    reduce("ReduceMean", make_plain<kMean>, kMean),
    reduce("ReduceMin", make_plain<kMin>, kMin),
    reduce("ReduceProd", make_plain<kProduct>),
    reduce("ReduceSum", make_plain<kSum>, kSum),
    reduce("ReduceSumSquare", make_sum_square),
};

}  // namespace

OperatorTable reduce_operators() { return kOperators; }

}  // namespace isonnx
