// Elementwise nodes, casts and reductions.
#include <algorithm>

#include "optimizer/graphs/generator.h"

namespace isonnx::testing {
namespace {

using enum ElementType;

Symbol unary_chain(Generator& g) {
  Symbol x = g.pick(Kind::kFloat);
  for (int64_t count = g.percent(3) ? 50 : g.between(1, 3); count > 0; --count)
    x = activation(g, x);
  return x;
}

Symbol binary(Generator& g) {
  const Symbol x = g.pick(Kind::kNumber);
  const Symbol y = g.partner(x);
  const char* op_type = is_float(x.type)
                            ? g.one_of({"Add", "Sub", "Mul", "Div", "Max", "Min", "Pow", "Mean"})
                            : g.one_of({"Add", "Sub", "Mul", "Max", "Min"});
  return g.percent(70) ? g.map(op_type, {x, y}) : g.map(op_type, {y, x});
}

// With numbers that tempt an optimizer.
Symbol with_number(Generator& g) {
  Symbol x = g.pick(Kind::kNumber);
  // Makes many a -0.
  if (is_float(x.type) && g.percent(40)) x = g.map("Neg", {g.map("Relu", {x})});
  const std::string op_type = g.one_of({"Add", "Add", "Sub", "Mul", "Div", "Pow"});
  double value = g.one_of({0.0, 0.0, -0.0, 1.0, 2.0, 0.5, 3.0, -1.0});
  if (g.percent(40)) value = op_type == "Add" || op_type == "Sub" ? 0 : 1;
  const bool may_fail = !is_float(x.type) && (op_type == "Div" || op_type == "Pow");
  if (may_fail) value = g.one_of({1.0, 2.0, 3.0});
  const Symbol number = g.number(x.type, value, Shape(g.percent(70) ? 0 : g.between(1, 4), 1));
  return may_fail || g.percent(75) ? g.map(op_type, {x, number}) : g.map(op_type, {number, x});
}

Symbol selection(Generator& g) {
  const Symbol x = g.pick(Kind::kNumber);
  const Symbol y = g.partner(x);
  const Shape shape = broadcast_shapes(x.shape, y.shape);
  Symbol mask = g.node(g.one_of({"Less", "Greater", "Equal", "LessOrEqual"}), {x, y}, kBool, shape);
  if (g.percent(25)) mask = g.map("Not", {mask});
  if (g.percent(25)) mask = g.map("And", {mask, g.partner(mask)});
  if (g.percent(20)) return g.cast(mask, g.any_type(Kind::kAny));
  return g.node("Where", {mask, x, y}, x.type, mask.shape);
}

Symbol casts(Generator& g) {
  const Symbol x = g.pick(Kind::kAny);
  const auto other_type = [&] {
    return g.one_of({kFloat16, kFloat32, kFloat64, kInt32, kInt64, kInt8, kUint8, kBool});
  };
  const Symbol middle = g.cast(x, other_type());
  if (g.percent(30)) return middle;
  if (g.opset() >= 15 && g.percent(20)) return g.node("CastLike", {middle, x}, x.type, x.shape);
  return g.cast(middle, g.percent(60) ? x.type : other_type());
}

Symbol reduced(Generator& g, const std::string& op_type, const Symbol& x, const Axes& axes,
               bool keeps) {
  Shape shape;
  Axes spelled;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const bool goes = std::ranges::count(axes, axis) > 0;
    if (!goes || keeps) shape.push_back(goes ? 1 : x.shape[axis]);
  }
  for (const int64_t axis : axes) spelled.push_back(g.spelled(axis, x.rank()));
  const std::string attributes = text_of("keepdims = ", keeps ? 1 : 0);
  if (op_type.starts_with("Arg")) {
    return g.node(text_of(op_type, " <", attributes, ", axis = ", spelled[0], ">"), {x}, kInt64,
                  shape);
  }
  return g.with_axes(op_type, attributes, op_type == "ReduceSum" ? 13 : 18, x, spelled, shape);
}

Symbol reduction(Generator& g) {
  const Symbol x = g.pick(Kind::kNumber, 1);
  const std::string op_type = g.one_of({"ReduceSum", "ReduceSum", "ReduceMean", "ReduceMax",
                                        "ReduceMin", "ReduceProd", "ReduceL2", "ArgMax"});
  Axes axes = axis_range(0, x.shape.size());
  g.shuffle(axes);
  axes.resize(op_type == "ArgMax" ? 1 : g.between(1, x.rank()));
  return reduced(g, op_type, x, axes, g.percent(60));
}

Symbol spelled_normalization(Generator& g) {
  const Symbol x = g.pick(g.percent(80) ? Kind::kFloat32 : Kind::kFloat, 1);
  const Axes axes{g.percent(90) ? x.rank() - 1 : 0};
  const Symbol d = g.percent(70) ? g.map("Sub", {x, reduced(g, "ReduceMean", x, axes, true)}) : x;
  const Symbol squares = g.map("Pow", {d, g.number(x.type, 2)});
  const Symbol variance = reduced(g, "ReduceMean", squares, axes, true);
  const Symbol deviation = g.map("Sqrt", {g.map("Add", {variance, g.number(x.type, 1e-3)})});
  const Symbol scaled =
      g.map("Mul", {g.map("Div", {d, deviation}), g.weights(x.type, {x.shape.back()})});
  return g.map("Add", {scaled, g.partner(scaled)});
}

Symbol softmax(Generator& g) {
  const Symbol x = g.pick(Kind::kFloat, 1);
  if (g.percent(50)) {
    const int64_t axis = g.below(x.rank());
    return g.map(text_of(g.one_of({"Softmax", "LogSoftmax"}), " <axis = ", axis, ">"), {x});
  }
  const Axes last{x.rank() - 1};
  const Symbol e = g.map("Exp", {g.map("Sub", {x, reduced(g, "ReduceMax", x, last, true)})});
  return g.map("Div", {e, reduced(g, "ReduceSum", e, last, true)});
}

Symbol noise(Generator& g) {
  const Symbol x = g.pick(Kind::kFloat);
  if (g.percent(40)) return g.map("Dropout", {x});
  const Symbol like = g.percent(50) ? x : g.number(x.type, 1, {x.rank() > 0 ? x.shape.back() : 1});
  const Symbol first = g.map("RandomUniformLike", {like});
  return g.map("Sum", {x, first, g.map("RandomUniformLike", {like})});
}

constexpr Motif kMotifs[] = {{7, unary_chain}, {10, binary}, {7, with_number},
                             {4, selection},   {7, casts},   {7, reduction},
                             {3, softmax},     {1, noise},   {3, spelled_normalization}};

}  // namespace

Symbol activation(Generator& g, const Symbol& x) {
  if (g.percent(10)) return g.map("Clip", {x, g.number(x.type, -0.0), g.number(x.type, 1.5)});
  if (g.percent(10)) return g.map("Mul", {x, g.map("Sigmoid", {x})});
  if (g.opset() >= 20 && g.percent(10)) return g.map("Gelu", {x});
  return g.map(
      g.one_of({"Relu", "Relu", "Neg", "Abs", "Tanh", "Sigmoid", "Exp", "Erf", "Sin", "Floor",
                "Reciprocal", "HardSigmoid", "LeakyRelu", "Softplus", "Identity", "Sqrt"}),
      {x});
}

std::span<const Motif> arithmetic_motifs() { return kMotifs; }

}  // namespace isonnx::testing
