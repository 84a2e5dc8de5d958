#include "ops/definition.h"
#include "ops/reduction/steps.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

// The softmax kernel's arithmetic along the middle axis of three, with no transposing.
class ColumnSoftmax {
 public:
  ColumnSoftmax(ElementType type, bool logarithm)
      : logarithm_(logarithm),
        exponential_(make_program<2>(
            type, [](auto x, auto largest) { return (x - largest).apply(Opcode::kExp); })),
        of_sum_(make_program<1>(type,
                                [&](Expression sum) {
                                  return logarithm ? sum.apply(Opcode::kLog)
                                                   : sum.constant(1) / sum;
                                })),
        result_(make_program<3>(type, [&](auto x, auto largest, auto of_sum) {
          return logarithm ? x - largest - of_sum : x * of_sum;
        })) {}

  void run(Context& context, const Tensor& x, Tensor y) const {
    const Tensor largest = reduced(context, Reduction::kMax, x, {1});
    Tensor exponentials = logarithm_ ? context.scratch(x.type(), x.shape()) : y;
    run_program(context.kernels(), exponential_, {&x, &largest}, exponentials);
    Tensor sum = reduced(context, Reduction::kSum, exponentials, {1});
    run_program(context.kernels(), of_sum_, {&sum}, sum);
    run_program(context.kernels(), result_, {logarithm_ ? &x : &y, &largest, &sum}, y);
  }

 private:
  bool logarithm_;
  Program exponential_;
  Program of_sum_;
  Program result_;
};

Operator make_softmax(const Node& node) {
  const bool logarithm = node.is("LogSoftmax");
  return [axis = SoftmaxAxis(node), logarithm,
          columns = ColumnSoftmax(node.input_type(0), logarithm)](Context& context) {
    const Tensor& x = context.input(0);
    const auto [outer, length, inner] = axis.split(x.shape());
    Tensor& y = context.output_in_place(0, x.shape());
    if (y.size() == 0) return;
    if (inner == 1) {
      context.kernels().softmax({x.type(), outer, length, logarithm, x.data(), y.data()});
    } else {
      columns.run(context, x.reshaped({outer, length, inner}), y.reshaped({outer, length, inner}));
    }
  };
}

// Older versions spread over several axes.
std::optional<Axes> softmax_axis(const Node& node, size_t rank, Analysis& /*analysis*/) {
  const auto axis = node.attribute<int64_t>("axis");
  return node.version >= 13 ? valid_axes({&axis, 1}, rank) : std::nullopt;
}

constexpr AxisMap kAxes{AxisMap::Kind::kRows, "axis", softmax_axis};

constexpr OperatorDef kOperators[] = {
    {.name = "LogSoftmax",
     .shape = same_shape_as<0>,
     .axes = kAxes,
     .traits = kPortable | kWidensHalves,
     .make = make_softmax},
    {.name = "Softmax",
     .shape = same_shape_as<0>,
     .axes = kAxes,
     .traits = kPortable | kWidensHalves,
     .make = make_softmax},
};

}  // namespace

OperatorTable softmax_operators() { return kOperators; }

}  // namespace isonnx
