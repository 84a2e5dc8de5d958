// Operators that read or change a shape, and move no element.
#include <algorithm>

#include "ops/arguments.h"
#include "ops/registry.h"

namespace isonnx {
namespace {

Operator make_identity(const Node& node) {
  if (node.inputs[0]->type.is_tensor()) {
    return [](Context& context) { context.set_output(0, context.input(0)); };
  }
  return [](Context& context) { context.set_output(0, context.take_input(0)); };
}

Operator make_shape(const Node& node) {
  const auto start = node.attribute_or<int64_t>("start", 0);
  const auto end = node.attribute_or<int64_t>("end", kMaxRank);
  return [start, end](Context& context) {
    const Shape& shape = context.input_shape(0);
    const auto rank = static_cast<int64_t>(shape.size());
    const auto clamp = [rank](int64_t axis) {
      return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    const int64_t count = std::max<int64_t>(clamp(end) - clamp(start), 0);
    std::copy_n(shape.begin() + clamp(start), count, context.output(0, {count}).data<int64_t>());
  };
}

Operator make_size(const Node&) {
  return [](Context& context) {
    *context.output(0, {}).data<int64_t>() = element_count(context.input_shape(0));
  };
}

Shape resolve_shape(const Tensor& x, const Shape& wanted, bool allow_zero) {
  const auto refuse = [&] {
    fail(ErrorCode::kShapeMismatch, "cannot reshape ", x.shape(), " to ", wanted);
  };
  Shape shape = wanted;
  int64_t* unknown = nullptr;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && !allow_zero) {
      if (axis >= x.rank()) refuse();
      shape[axis] = x.shape()[axis];
    } else if (shape[axis] < 0) {
      if (shape[axis] != -1 || unknown != nullptr) refuse();
      unknown = &shape[axis];
      *unknown = 1;
    }
  }
  if (unknown == nullptr) return shape;

  int64_t total = x.size();
  int64_t known = element_count(shape);
  if (known == 0 && !allow_zero) {
    // An empty batch: the axes that are copied cancel out, and the others settle the size.
    Shape from = x.shape();
    Shape to = shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (wanted[axis] == 0) from[axis] = to[axis] = 1;
    }
    total = element_count(from);
    known = element_count(to);
  }
  if (known == 0 || total % known != 0) refuse();
  *unknown = total / known;
  return shape;
}

Operator make_reshape(const Node& node) {
  return [wanted = ListArgument(node, "shape", 1),
          allow_zero = node.flag("allowzero")](Context& context) {
    const Tensor& x = context.input(0);
    const Shape shape = resolve_shape(x, wanted.get(context).value_or(Shape()), allow_zero);
    context.set_output(0, x.reshaped(shape));
  };
}

Operator make_flatten(const Node& node) {
  return [axis = node.attribute<int64_t>("axis")](Context& context) {
    const Tensor& x = context.input(0);
    const size_t cut = std::cmp_equal(axis, x.rank()) ? x.rank() : normalize_axis(axis, x.rank());
    const AxisSplit split = split_at_axes(x.shape(), cut, cut);
    context.set_output(0, x.reshaped({split.outer, split.inner}));
  };
}

Operator make_squeeze(const Node& node) {
  return [listed = ListArgument(node, "axes", 1)](Context& context) {
    const Tensor& x = context.input(0);
    const Axes axes = normalize_axes(listed.get(context).value_or(Shape()), x.rank());
    Shape shape;
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      const int64_t size = x.shape()[axis];
      if (axes.empty() ? size != 1 : std::ranges::count(axes, static_cast<int64_t>(axis)) == 0) {
        shape.push_back(size);
      } else if (size != 1) {
        fail(ErrorCode::kShapeMismatch, "cannot squeeze axis ", axis, " of ", x.shape());
      }
    }
    context.set_output(0, x.reshaped(shape));
  };
}

Operator make_unsqueeze(const Node& node) {
  return [listed = ListArgument(node, "axes", 1)](Context& context) {
    const Tensor& x = context.input(0);
    const Shape given = listed.get(context).value_or(Shape());
    Shape shape(x.rank() + given.size(), 0);
    for (const int64_t axis : normalize_axes(given, shape.size())) shape[axis] = 1;
    const int64_t* next = x.shape().begin();
    for (int64_t& size : shape) size = size == 1 ? 1 : *next++;
    context.set_output(0, x.reshaped(shape));
  };
}

constexpr unsigned kView = kPortable | kNoArithmetic;

constexpr OperatorRow kRows[] = {
    {"Flatten", make_flatten, kView},     {"Identity", make_identity, kView},
    {"Reshape", make_reshape, kView},     {"Shape", make_shape, kNoArithmetic},
    {"Size", make_size, kNoArithmetic},   {"Squeeze", make_squeeze, kView},
    {"Unsqueeze", make_unsqueeze, kView},
};

}  // namespace

OperatorTable reshape_operators() { return kRows; }

}  // namespace isonnx
