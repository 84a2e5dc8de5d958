// The operators that find where along an axis the extreme lies. They first find the extreme, and
// then the least or greatest position that holds it.
#include <numeric>

#include "ops/definition.h"
#include "ops/elementwise/formulas.h"
#include "ops/reduction/steps.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

// 0, 1, 2 and so on along `axis`, in a shape that broadcasts to `shape`.
Tensor positions_along(Context& context, const Shape& shape, size_t axis, ElementType type) {
  Shape line(shape.size() - axis, 1);
  line[0] = shape[axis];
  Tensor positions = context.host_scratch(ElementType::kInt64, line);
  Pace().in_parts(line[0], [first = positions.data<int64_t>()](int64_t begin, int64_t end) {
    std::iota(first + begin, first + end, begin);
  });
  return converted(context, context.for_kernels(positions), type);
}

class ExtremeFinder {
 public:
  ExtremeFinder(ElementType input_type, Reduction extreme, bool picks_last)
      : extreme_(extreme),
        tie_break_(picks_last ? Reduction::kMax : Reduction::kMin),
        score_(score_program(holding_type_of(input_type), picks_last)),
        long_score_(score_program(ElementType::kFloat64, picks_last)) {}

  // The positions have a program type, and size 1 along the axis.
  Tensor find(Context& context, const Tensor& input, size_t axis) const {
    const Axes axes{static_cast<int64_t>(axis)};
    const bool outgrows_float32 =
        score_.type == ElementType::kFloat32 && input.shape()[axis] > 1 << 24;
    const Program& score = outgrows_float32 ? long_score_ : score_;
    const Tensor x = converted(context, input, score.type);
    const Tensor extreme = reduced(context, extreme_, x, axes);
    const Tensor positions = positions_along(context, x.shape(), axis, score.type);
    return reduced(context, tie_break_, evaluated(context, score, {&x, &extreme, &positions}),
                   axes);
  }

 private:
  // If there is a NaN then the extreme is NaN, which no number equals.
  static Program score_program(ElementType type, bool picks_last) {
    return make_program<3>(type, [&](Expression x, Expression extreme, Expression position) {
      const Expression missed = x.integer(picks_last ? 0 : INT64_MAX);
      const Expression score = x.apply(Opcode::kEqual, extreme).select(position, missed);
      return is_float(type) ? x.apply(Opcode::kEqual, x).select(score, position) : score;
    });
  }

  Reduction extreme_;
  Reduction tie_break_;
  Program score_;
  Program long_score_;
};

Operator make_arg_extreme(const Node& node) {
  const ExtremeFinder finder(node.input_type(0),
                             node.is("ArgMax") ? Reduction::kMax : Reduction::kMin,
                             node.flag("select_last_index"));
  return [finder, given_axis = node.attribute<int64_t>("axis"),
          keeps_axis = node.flag("keepdims")](Context& context) {
    const Tensor& x = context.input(0);
    const size_t axis = normalize_axis(given_axis, x.rank());
    Shape shape = x.shape();
    shape[axis] = 1;
    if (!keeps_axis) shape.erase(axis);
    Tensor& y = context.output(0, shape);
    if (y.size() == 0) return;
    if (x.size() == 0) {
      fail(ErrorCode::kInvalidArgument, "axis ", axis, " of ", x.shape(),
           " has no element to pick");
    }
    convert_into(context.kernels(), finder.find(context, x, axis).reshaped(shape), y);
  };
}

Operator make_hardmax(const Node& node) {
  const ExtremeFinder finder(node.input_type(0), Reduction::kMax, false);
  const auto equal = [](auto found, auto position) {
    return found.apply(Opcode::kEqual, position);
  };
  return [finder, narrow = make_program<2>(ElementType::kFloat32, equal),
          wide = make_program<2>(ElementType::kFloat64, equal),
          axis = SoftmaxAxis(node)](Context& context) {
    const auto [outer, length, inner] = axis.split(context.input_shape(0));
    Tensor y = context.output(0, context.input_shape(0)).reshaped({outer, length, inner});
    if (y.size() == 0) return;
    const Tensor found = finder.find(context, context.input(0).reshaped(y.shape()), 1);
    const Program& matches = found.type() == ElementType::kFloat32 ? narrow : wide;
    const Tensor positions = positions_along(context, y.shape(), 1, matches.type);
    run_program(context.kernels(), matches, {&found, &positions}, y);
  };
}

MaybeSizes position_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  if (x == nullptr) return std::nullopt;
  return with_axis_replaced(*x, at.node.attribute<int64_t>("axis"),
                            at.node.flag("keepdims") ? Sizes{{1}} : Sizes());
}

constexpr OperatorDef kOperators[] = {
    {.name = "ArgMax",
     .shape = position_shape,
     .axes = {AxisMap::Kind::kReduces, "axis"},
     .traits = kPortable,
     .make = make_arg_extreme},
    {.name = "ArgMin",
     .shape = position_shape,
     .axes = {AxisMap::Kind::kReduces, "axis"},
     .traits = kPortable,
     .make = make_arg_extreme},
    {.name = "Hardmax", .shape = same_shape_as<0>, .traits = kPortable, .make = make_hardmax},
};

}  // namespace

OperatorTable extreme_position_operators() { return kOperators; }

}  // namespace isonnx
