#include "ops/reduction/steps.h"

#include <algorithm>

#include "ops/tensor_work.h"

namespace isonnx {

Shape collapsed(Shape shape, const Axes& axes) {
  for (const int64_t axis : axes) shape[axis] = 1;
  return shape;
}

void reduce_into(Context& context, Reduction reduction, const Tensor& x, const Axes& axes,
                 Tensor& y) {
  if (y.size() == 0) return;
  // The reduced axes gather, in their order, at the last one that is longer than 1.
  int64_t last = -1;
  for (const int64_t axis : axes) {
    if (x.shape()[axis] != 1) last = std::max(last, axis);
  }
  Axes order;
  Axes gathered;
  for (int64_t axis = 0; axis <= last; ++axis) {
    (std::ranges::find(axes, axis) == axes.end() ? order : gathered).push_back(axis);
  }
  const size_t first = order.size();
  order.append(gathered);
  order.append(axis_range(order.size(), x.rank()));
  const Tensor source = transposed(context, x, order);
  context.kernels().reduce({reduction, x.type(),
                            split_at_axes(source.shape(), first, first + gathered.size()),
                            source.data(), y.data()});
}

Tensor reduced(Context& context, Reduction reduction, const Tensor& x, const Axes& axes) {
  Tensor y = context.scratch(x.type(), collapsed(x.shape(), axes));
  reduce_into(context, reduction, x, axes, y);
  return y;
}

Tensor evaluated(Context& context, const Program& program,
                 std::initializer_list<const Tensor*> inputs) {
  Tensor y = context.scratch(program.type, (*inputs.begin())->shape());
  run_program(context.kernels(), program, inputs, y);
  return y;
}

AxisSplit SoftmaxAxis::split(const Shape& shape) const {
  const size_t first = normalize_axis(axis_, shape.size());
  return split_at_axes(shape, first, reaches_end_ ? shape.size() : first + 1);
}

Sizes reduced_sizes(const Sizes& x, const Axes& axes, bool keeps_axes) {
  Sizes result;
  for (size_t axis = 0; axis < x.size(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) {
      result.push_back(x[axis]);
    } else if (keeps_axes) {
      result.push_back({1});
    }
  }
  return result;
}

double norm_degree_of(const Node& node) {
  const float* real = node.find_attribute<float>("p");  // As in opset 1.
  const double p = real != nullptr ? *real : static_cast<double>(node.attribute<int64_t>("p"));
  if (!(p > 0)) fail(ErrorCode::kInvalidModel, "p must be positive, but is ", p);
  return p;
}

Expression raised_magnitude(Expression x, double p) {
  if (p == 2) return x * x;
  return p == 1 ? x.apply(Opcode::kAbs) : x.apply(Opcode::kAbs).apply(Opcode::kPow, p);
}

Expression root(Expression x, double p) {
  if (p == 1) return x;
  return p == 2 ? x.apply(Opcode::kSqrt) : x.apply(Opcode::kPow, 1 / p);
}

}  // namespace isonnx
