// Nodes that compute shapes and move elements.
#include <algorithm>
#include <limits>

#include "optimizer/graphs/generator.h"

namespace isonnx::testing {
namespace {

using enum ElementType;

// Some axes are merged, split or added.
Shape regrouped(Generator& g, const Shape& shape) {
  Shape result;
  for (const int64_t size : shape) {
    if (!result.empty() && (result.size() > 3 || g.percent(30))) {
      result.back() *= size;
    } else if (size % 2 == 0 && g.percent(25)) {
      result.append(Shape{size / 2, 2});
    } else {
      result.push_back(size);
    }
  }
  if (result.empty() || (result.size() < 5 && g.percent(20))) {
    result.insert(g.below(std::ssize(result) + 1), 1);
  }
  return result;
}

Symbol size_of_axis(Generator& g, const Symbol& x, int64_t axis) {
  if (g.opset() >= 15 && g.percent(25)) {
    return g.node(text_of("Shape <start = ", axis, ", end = ", axis + 1, ">"), {x}, kInt64, {1});
  }
  Symbol sizes = g.node("Shape", {x}, kInt64, {x.rank()});
  if (g.percent(15)) sizes = g.cast(g.cast(sizes, kInt32), kInt64);
  if (g.percent(30)) {
    return g.node("Slice", {sizes, g.integers(Axes{axis}), g.integers(Axes{axis + 1})}, kInt64,
                  {1});
  }
  const auto index = static_cast<double>(g.spelled(axis, x.rank()));
  const Symbol size = g.node("Gather", {sizes, g.number(kInt64, index)}, kInt64, {});
  return g.with_axes("Unsqueeze", "", 13, size, {0}, {1});
}

// Where it can, it takes the sizes from x.
Symbol computed_list(Generator& g, const Symbol& x, const Shape& list) {
  std::vector<Symbol> parts;
  for (const int64_t size : list) {
    const int64_t axis = std::ranges::find(x.shape, size) - x.shape.begin();
    parts.push_back(axis < x.rank() && g.percent(80) ? size_of_axis(g, x, axis)
                                                     : g.integers(Shape{size}));
  }
  return g.node("Concat <axis = 0>", parts, kInt64, {std::ssize(list)});
}

Symbol reshaped(Generator& g, const Symbol& x, const Shape& shape) {
  Shape target = shape;
  const bool is_empty = element_count(shape) == 0;
  const bool allows_zero = g.opset() >= 14 && g.percent(is_empty ? 70 : 15);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const bool is_kept = axis < x.shape.size() && shape[axis] == x.shape[axis];
    if (is_empty && !allows_zero && !is_kept) return g.map("Identity", {x});
    if (is_kept && !allows_zero && g.percent(25)) target[axis] = 0;
  }
  if (!is_empty && g.percent(40)) target[g.below(std::ssize(shape))] = -1;
  const Symbol list = g.percent(50) ? g.integers(target) : computed_list(g, x, target);
  return g.node(allows_zero ? "Reshape <allowzero = 1>" : "Reshape", {x, list}, x.type, shape);
}

Symbol view_of(Generator& g, const Symbol& x) {
  Shape shape = x.shape;
  const int64_t one = std::ranges::find(shape, 1) - shape.begin();
  if (one < x.rank() && g.percent(35)) {
    shape.erase(one);
    return g.with_axes("Squeeze", "", 13, x, {g.spelled(one, x.rank())}, shape);
  }
  const int64_t axis = g.below(x.rank() + 1);
  if (x.rank() < 5 && g.percent(20)) {
    shape.insert(axis, 1);
    return g.with_axes("Unsqueeze", "", 13, x, {g.spelled(axis, x.rank() + 1)}, shape);
  }
  if (g.percent(15)) {
    const AxisSplit split = split_at_axes(shape, axis, axis);
    return g.node(text_of("Flatten <axis = ", axis, ">"), {x}, x.type, {split.outer, split.inner});
  }
  return reshaped(g, x, regrouped(g, shape));
}

Symbol views(Generator& g) {
  const Symbol x = g.pick(Kind::kAny);
  const Symbol y = view_of(g, x);
  if (g.percent(40)) return y;
  return x.rank() > 0 && g.percent(30) ? reshaped(g, y, x.shape) : view_of(g, y);
}

Symbol transposes(Generator& g) {
  Symbol x = g.pick(Kind::kAny, 1);
  for (int64_t count = g.between(1, 2); count > 0; --count) {
    Axes permutation = axis_range(0, x.shape.size());
    g.shuffle(permutation);
    x = transposed(g, x, permutation);
  }
  return x;
}

Symbol slice(Generator& g) {
  const Symbol x = g.pick(Kind::kAny, 1);
  const int64_t axis = g.below(x.rank());
  const int64_t length = x.shape[axis];
  const int64_t step = g.one_of({1, 1, 1, 2, -1});
  int64_t start = length > 1 && g.percent(50) ? g.below(length) : 0;
  int64_t end = length > 0 && g.percent(50) ? g.between(start + 1, length) : length;
  Shape shape = x.shape;
  shape[axis] = step > 0 ? divide_up(end - start, step) : length;
  if (end == length && g.percent(70)) end = std::numeric_limits<int64_t>::max();
  if (step < 0) {
    start = -1;
    end = std::numeric_limits<int64_t>::min();
  }
  return g.node("Slice",
                {x, g.integers(Axes{start}), g.integers(Axes{end}),
                 g.integers(Axes{g.spelled(axis, x.rank())}), g.integers(Axes{step})},
                x.type, shape);
}

Symbol concat(Generator& g) {
  const Symbol x = g.pick(Kind::kAny, 1);
  const int64_t axis = g.below(x.rank());
  std::vector<Symbol> parts{x};
  Shape shape = x.shape;
  for (int64_t count = g.below(3); count > 0; --count) {
    Shape other = x.shape;
    other[axis] = g.between(1, 2);
    parts.push_back(is_float(x.type) && g.percent(60) ? activation(g, x)
                                                      : g.weights(x.type, other));
    shape[axis] += parts.back().shape[axis];
  }
  g.shuffle(parts);
  return g.node(text_of("Concat <axis = ", g.spelled(axis, x.rank()), ">"), parts, x.type, shape);
}

Symbol split(Generator& g) {
  const Symbol x = g.pick(Kind::kAny, 1);
  const int64_t axis = g.below(x.rank());
  std::vector<Shape> shapes(2, x.shape);
  shapes[0][axis] = x.shape[axis] > 1 ? g.between(1, x.shape[axis] - 1) : 0;
  shapes[1][axis] -= shapes[0][axis];
  const Axes sizes{shapes[0][axis], shapes[1][axis]};
  if (g.opset() < 13) {
    return g.node(text_of("Split <axis = ", axis, ", split = ", sizes, ">"), {x}, x.type, shapes,
                  {})[1];
  }
  return g.node(text_of("Split <axis = ", axis, ">"), {x, g.integers(sizes)}, x.type, shapes,
                {})[1];
}

Symbol pad(Generator& g) {
  const Symbol x = g.pick(Kind::kNumber, 1);
  Shape shape = x.shape;
  std::vector<int64_t> pads(2 * shape.size());
  for (size_t i = 0; i < pads.size(); ++i) {
    int64_t& size = shape[i % shape.size()];
    if (size > 0 && g.percent(25)) pads[i] = g.between(size > 3 ? -1 : 1, 2);
    size += pads[i];
  }
  const std::string call =
      text_of("Pad <mode = \"", g.one_of({"constant", "constant", "edge"}), "\">");
  return g.node(call, {x, g.integers(pads), g.constant(x.type, {})}, x.type, shape);
}

// As PyTorch exports it: a -1 in the target keeps the size.
Symbol expand(Generator& g) {
  const Symbol x = g.pick(Kind::kAny, 1, 4);
  Shape shape = x.shape;
  Shape wanted = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1 && g.percent(50)) shape[axis] = 3;
    wanted[axis] = shape[axis] == x.shape[axis] && g.percent(30) ? -1 : shape[axis];
  }
  const Symbol list = computed_list(g, x, wanted);
  const Symbol open = g.node("Equal", {list, g.number(kInt64, -1)}, kBool, list.shape);
  const Symbol target =
      g.node("Where", {open, g.number(kInt64, 1, list.shape), list}, kInt64, list.shape);
  return g.node("Expand", {x, target}, x.type, shape);
}

Symbol gather(Generator& g) {
  const Symbol x = g.pick(Kind::kAny, 1);
  const int64_t axis = g.below(x.rank());
  Shape shape = x.shape;
  shape[axis] = shape[axis] > 0 ? 2 : 0;
  const Symbol indices = g.number(kInt64, g.one_of({0, -1}), {shape[axis]});
  return g.node(text_of("Gather <axis = ", axis, ">"), {x, indices}, x.type, shape);
}

// Shows what the analysis believes.
Symbol measurement(Generator& g) {
  const Symbol x = g.pick(Kind::kAny);
  if (g.percent(15)) return g.node("Size", {x}, kInt64, {});
  const Symbol sizes = g.node("Shape", {x}, kInt64, {x.rank()});
  return g.percent(70) ? sizes : g.node("ConstantOfShape", {sizes}, kFloat32, x.shape);
}

constexpr Motif kMotifs[] = {{10, views}, {7, transposes}, {5, slice},  {5, concat},     {3, split},
                             {3, pad},    {2, expand},     {2, gather}, {6, measurement}};

}  // namespace

Symbol transposed(Generator& g, const Symbol& x, const Axes& permutation) {
  return g.node(text_of("Transpose <perm = ", permutation, ">"), {x}, x.type,
                permuted(x.shape, permutation));
}

std::span<const Motif> shape_motifs() { return kMotifs; }

}  // namespace isonnx::testing
