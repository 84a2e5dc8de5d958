// Products, pooling and what usually surrounds them.
#include <algorithm>
#include <utility>

#include "optimizer/graphs/generator.h"

namespace isonnx::testing {
namespace {

using enum ElementType;

Symbol normalized(Generator& g, const Symbol& x) {
  const Shape channels{x.shape[1]};
  return g.node("BatchNormalization",
                {x, g.constant(x.type, channels), g.constant(x.type, channels),
                 g.weights(x.type, channels), g.map("Abs", {g.constant(x.type, channels)})},
                x.type, x.shape);
}

Symbol with_epilogue(Generator& g, Symbol x) {
  if (x.rank() >= 2 && g.percent(30)) x = normalized(g, x);
  if (g.percent(45)) {
    const Symbol other = g.partner(x);
    x = g.map(g.one_of({"Add", "Add", "Mul", "Sub"}), {other, x});
  }
  return g.percent(45) ? activation(g, x) : x;
}

Symbol image(Generator& g) {
  const Symbol x = g.pick(Kind::kFloat, 3, 4);
  const bool is_usable = x.shape[1] <= 20 && std::count(x.shape.begin() + 1, x.shape.end(), 0) == 0;
  return is_usable ? x : g.input(x.type, {g.between(1, 2), g.between(1, 4), 4, g.between(2, 6)});
}

struct Window {
  Shape taps;
  Shape output;
  std::string attributes;
};

Window random_window(Generator& g, const Symbol& x, bool is_transposed) {
  Window window{{}, x.shape, ""};
  const size_t axes = x.shape.size() - 2;
  Shape strides;
  Shape pads(2 * axes, 0);
  const bool keeps_size = g.percent(40);
  for (size_t axis = 0; axis < axes; ++axis) {
    int64_t& size = window.output[axis + 2];
    const int64_t taps =
        x.shape[1] > 8 ? 1 : g.between(1, keeps_size ? 3 : std::min<int64_t>(size, 3));
    const int64_t stride = keeps_size ? 1 : g.between(1, 2);
    pads[axis] = keeps_size ? taps / 2 : g.below(taps);
    pads[axes + axis] = keeps_size ? (taps - 1) / 2 : 0;
    const int64_t padding = pads[axis] + pads[axes + axis];
    size =
        is_transposed ? (size - 1) * stride + taps - padding : (size + padding - taps) / stride + 1;
    window.taps.push_back(taps);
    strides.push_back(stride);
  }
  window.attributes =
      text_of("kernel_shape = ", window.taps, ", strides = ", strides, ", pads = ", pads);
  return window;
}

Symbol convolution(Generator& g) {
  const Symbol x = image(g);
  const bool is_transposed = g.percent(15);
  Window window = random_window(g, x, is_transposed);
  const int64_t inputs = x.shape[1];
  const int64_t groups = g.percent(25) ? inputs : 1;
  int64_t outputs = groups > 1 ? groups * g.one_of({1, 1, 2}) : g.between(1, 5);
  if (groups == 1 && g.percent(40)) outputs = inputs > 2 ? inputs : 18;
  window.output[1] = outputs;
  Shape shape = is_transposed ? Shape{inputs, outputs / groups} : Shape{outputs, inputs / groups};
  shape.append(window.taps);
  std::vector<Symbol> operands{x, g.weights(x.type, shape)};
  if (g.percent(50)) operands.push_back(g.weights(x.type, {outputs}));
  const std::string call = text_of(is_transposed ? "ConvTranspose" : "Conv", " <group = ", groups,
                                   ", ", window.attributes, ">");
  // Two nodes that share weights, as the branches of a residual block.
  const Symbol y = g.node(call, operands, x.type, window.output);
  if (g.percent(85)) return with_epilogue(g, y);
  operands[0] = activation(g, x);
  return g.map("Add", {y, g.node(call, operands, x.type, window.output)});
}

Symbol pooling(Generator& g) {
  const Symbol x = image(g);
  const Window window = random_window(g, x, false);
  const char* op_type = g.one_of({"MaxPool", "AveragePool"});
  return g.node(text_of(op_type, " <", window.attributes, ">"), {x}, x.type, window.output);
}

Symbol global_pooling(Generator& g) {
  const Symbol x = image(g);
  Shape shape = x.shape.slice(0, 2);
  shape.resize(x.shape.size(), 1);
  const Symbol pooled =
      g.node(g.one_of({"GlobalAveragePool", "GlobalMaxPool"}), {x}, x.type, shape);
  return g.percent(50) ? pooled : g.map("Mul", {x, activation(g, pooled)});
}

Symbol resize(Generator& g) {
  const Symbol x = image(g);
  Shape shape = x.shape;
  std::vector<float> scales(shape.size(), 1);
  for (size_t axis = g.percent(15) ? 1 : 2; axis < shape.size(); ++axis) {
    scales[axis] = g.one_of({1.0F, 2.0F, 1.5F});
    shape[axis] = static_cast<int64_t>(static_cast<float>(shape[axis]) * scales[axis]);
  }
  const std::string call = text_of("Resize <mode = \"", g.one_of({"nearest", "linear"}), "\">");
  const Symbol nothing = g.opset() < 13 ? g.constant(kFloat32, {0}) : Symbol{"", kUndefined, {}};
  if (g.percent(30) && shape[0] > 0) {
    return g.node(call, {x, nothing, nothing, g.integers(shape)}, x.type, shape);
  }
  return g.node(call, {x, nothing, g.constant(Tensor::copy_of<float>({x.rank()}, scales))}, x.type,
                shape);
}

// The pixels as a sequence of tokens.
Symbol patches(Generator& g) {
  const Symbol x = image(g);
  const Shape shape{x.shape[0], x.shape[1], element_count(x.shape.slice(2, x.shape.size()))};
  const Shape target{g.one_of({shape[0], int64_t{0}}), shape[1], g.one_of({shape[2], int64_t{-1}})};
  return transposed(g, g.node("Reshape", {x, g.integers(target)}, x.type, shape), {0, 2, 1});
}

// Sometimes stored in another order, behind a Transpose.
Symbol operand(Generator& g, ElementType type, const Shape& shape) {
  if (g.percent(65)) return g.weights(type, shape);
  Axes order = axis_range(0, shape.size());
  g.shuffle(order);
  Shape stored = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) stored[order[axis]] = shape[axis];
  return transposed(g, g.percent(50) ? g.input(type, stored) : g.constant(type, stored), order);
}

Symbol matmul(Generator& g) {
  const Symbol a = g.pick(g.percent(85) ? Kind::kFloat : Kind::kNumber, 1);
  if (a.shape.back() > 64) return g.map("Neg", {a});
  Shape result = a.shape;
  result.back() = g.percent(15) ? 19 : g.between(1, 5);
  Shape shape = a.rank() > 2 && g.percent(30) ? a.shape.slice(0, a.shape.size() - 2) : Shape();
  shape.append(Shape{a.shape.back(), result.back()});
  if (shape.size() == 2 && g.percent(8)) {
    shape.pop_back();
    result.pop_back();
  }
  const Symbol y = g.node("MatMul", {a, operand(g, a.type, shape)}, a.type, result);
  return is_float(y.type) ? with_epilogue(g, y) : y;
}

Symbol gemm(Generator& g) {
  const Symbol a = g.pick(Kind::kFloat, 2, 2);
  const int64_t turns_a = g.below(2);
  const int64_t turns_b = g.below(2);
  const int64_t depth = a.shape[1 - turns_a];
  if (depth > 64) return activation(g, a);
  const Shape result{a.shape[turns_a], g.between(1, 5)};
  std::vector<Symbol> operands{
      a, operand(g, a.type, turns_b == 1 ? Shape{result[1], depth} : Shape{depth, result[1]})};
  if (g.percent(70)) operands.push_back(g.weights(a.type, result.slice(g.below(3), 2)));
  const char* factors = g.one_of({"", "", ", alpha = 0.3", ", beta = 0.7"});
  const std::string call =
      text_of("Gemm <transA = ", turns_a, ", transB = ", turns_b, factors, ">");
  return with_epilogue(g, g.node(call, operands, a.type, result));
}

Symbol quantized(Generator& g) {
  const Symbol x = g.pick(Kind::kFloat32, 2);
  const int64_t axis = g.below(x.rank());
  const bool is_per_axis = g.opset() >= 13 && g.percent(40);
  const Shape shape = is_per_axis ? Shape{x.shape[axis]} : Shape();
  const std::string attributes = is_per_axis ? text_of(" <axis = ", axis, ">") : "";
  const Symbol scale = g.number(kFloat32, 0.03, shape);
  const Symbol zero = g.constant(kUint8, shape);
  const Symbol bytes = g.node("QuantizeLinear" + attributes, {x, scale, zero}, kUint8, x.shape);
  if (is_per_axis || x.shape.back() > 64 || g.percent(40)) {
    return g.node("DequantizeLinear" + attributes, {bytes, scale, zero}, kFloat32, x.shape);
  }
  Shape result = x.shape;
  result.back() = g.between(1, 5);
  const Symbol b = g.weights(kInt8, {x.shape.back(), result.back()});
  const Symbol sums = g.node("MatMulInteger", {bytes, b, zero}, kInt32, result);
  return with_epilogue(g, g.map("Mul", {g.cast(sums, kFloat32), scale}));
}

Symbol instance_normalization(Generator& g) {
  const Symbol x = convolution(g);
  const Shape channels{x.shape[1]};
  return g.node("InstanceNormalization",
                {x, g.weights(x.type, channels), g.weights(x.type, channels)}, x.type, x.shape);
}

Symbol integer_convolution(Generator& g) {
  const Symbol x = g.cast(image(g), kUint8);
  Window window = random_window(g, x, false);
  window.output[1] = g.between(1, 5);
  Shape shape{window.output[1], x.shape[1]};
  shape.append(window.taps);
  const Symbol w = g.weights(kUint8, shape);
  const Symbol zero = g.constant(kUint8, {});
  const std::string attributes = " <" + window.attributes + ">";
  if (g.percent(50)) return g.node("ConvInteger" + attributes, {x, w, zero}, kInt32, window.output);
  const Symbol scale = g.number(kFloat32, 0.03);
  return g.node("QLinearConv" + attributes, {x, scale, zero, w, scale, zero, scale, zero}, kUint8,
                window.output);
}

Symbol attention(Generator& g) {
  const ElementType type = g.percent(80) ? kFloat32 : kFloat16;
  const Shape batch = Shape{g.between(1, 2), g.between(1, 3)}.slice(g.below(3), 2);
  const auto matrices = [&](int64_t rows, int64_t columns, bool may_share) {
    Shape shape = batch;
    if (may_share && !shape.empty() && g.percent(20)) shape.back() = 1;
    shape.append(Shape{rows, columns});
    return shape;
  };
  // Constant keys and values are not fused.
  const auto factor = [&](const Shape& shape) {
    return g.percent(60) ? g.input(type, shape) : operand(g, type, shape);
  };
  const int64_t rows = g.one_of({1, 5, 8, 13, 31, 62});
  const int64_t length = g.one_of({0, 1, 7, 16, 35, 210});
  const int64_t depth = g.between(1, 18);
  const int64_t columns = g.one_of({1, 4, 19, 70});
  const Symbol queries = factor(matrices(rows, depth, false));
  const Symbol keys = factor(matrices(depth, length, true));
  Symbol scores = g.node("MatMul", {queries, keys}, type, matrices(rows, length, false));
  if (g.percent(50)) scores = g.map("Div", {scores, g.number(type, 3)});
  if (g.percent(25)) scores = g.map("Mul", {scores, g.input(type, matrices(1, 1, false))});
  if (g.percent(60)) scores = g.map("Add", {scores, g.partner(scores)});
  Symbol weights = g.map(
      text_of("Softmax <axis = ", g.spelled(scores.rank() - 1, scores.rank()), ">"), {scores});
  if (g.percent(25)) weights = activation(g, weights);
  Shape result = weights.shape;
  const Symbol values = factor(matrices(result.back(), columns, true));
  result.back() = columns;
  return with_epilogue(g, g.node("MatMul", {weights, values}, type, result));
}

constexpr Motif kMotifs[] = {{1, integer_convolution},
                             {2, attention},
                             {10, convolution},
                             {3, pooling},
                             {2, global_pooling},
                             {2, resize},
                             {1, patches},
                             {5, matmul},
                             {2, gemm},
                             {4, quantized},
                             {2, instance_normalization}};

}  // namespace

std::span<const Motif> network_motifs() { return kMotifs; }

}  // namespace isonnx::testing
