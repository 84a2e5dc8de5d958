#pragma once

#include <initializer_list>

#include "graph/facts.h"
#include "ops/context.h"
#include "ops/elementwise/expression.h"

// The steps that reductions, normalizations and pooling are made of. All are portable.
namespace isonnx {

// The shape with size 1 along the axes.
Shape collapsed(Shape shape, const Axes& axes);

// `x` has a program type, and so has `y`, which has the size of the collapsed shape.
void reduce_into(Context& context, Reduction reduction, const Tensor& x, const Axes& axes,
                 Tensor& y);
// A scratch tensor of the collapsed shape.
Tensor reduced(Context& context, Reduction reduction, const Tensor& x, const Axes& axes);

// A scratch tensor of the program's type and the first input's shape.
Tensor evaluated(Context& context, const Program& program,
                 std::initializer_list<const Tensor*> inputs);

// The axis of Softmax, LogSoftmax and Hardmax. Before opset 13 it takes in all later axes too.
class SoftmaxAxis {
 public:
  explicit SoftmaxAxis(const Node& node)
      : axis_(node.attribute<int64_t>("axis")), reaches_end_(node.version < 13) {}

  AxisSplit split(const Shape& shape) const;

 private:
  int64_t axis_;
  bool reaches_end_;
};

// For shape rules: the sizes with 1 along the axes, or without those.
Sizes reduced_sizes(const Sizes& x, const Axes& axes, bool keeps_axes);

// The attribute `p`, which must be positive.
double norm_degree_of(const Node& node);
// The two halves of a p-norm: |x|^p, and the p-th root.
Expression raised_magnitude(Expression x, double p);
Expression root(Expression x, double p);

}  // namespace isonnx
